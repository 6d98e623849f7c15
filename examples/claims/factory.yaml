# The pipeline in train.py is fitted here, and gated on its own predict.
name: claims, our pipeline
dataset: claims.csv
label: outcome
model: {factory: train.py:build}
split: {column: period}
floors: {recall: 0.6, f1: 0.35}
gate:
  max_drop: {recall: 0.05}
