# This model is 96% accurate, where always answering "no" is 95.5% accurate. The gate stops it.
name: fraud model, as first proposed
dataset: worked.csv
label: fraud
split: {column: split}
floors: {recall: 0.7, f1: 0.3}
gate: {method: naive}
