# The same model and floors as failing.yaml, with a threshold tuned on the training rows.
name: fraud model, with a tuned threshold
dataset: worked.csv
label: fraud
split: {column: split}
floors: {recall: 0.7, f1: 0.3}
