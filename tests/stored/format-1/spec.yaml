# results.json beside this file is a stored run of it. Every later release must still open both.
dataset: scores.csv
label: label
predictions: {score: score}
floors: {recall: 0.7}
costs: {miss: 20, false_alarm: 1}
slices:
  region: {floors: {recall: 0.5}}
gate:
  max_drop: {recall: 0.05}
