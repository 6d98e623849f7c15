# Numbers, text, booleans, blanks, an identifier and dates need no settings.
name: claims, built-in model
dataset: claims.csv
label: outcome
ignore: period
split: {time: filed}
floors: {recall: 0.6, f1: 0.35}
costs: {miss: 20, false_alarm: 1}
slices: [region, policy_months]
