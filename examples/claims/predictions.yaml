# scores.csv could come from any framework or language.
name: claims, predictions
dataset: scores.csv
label: outcome
predictions: {score: fraud_probability}
threshold: 0.4
floors: {recall: 0.6, f1: 0.35}
slices:
  region: {floors: {recall: 0.5}}
