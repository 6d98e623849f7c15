# Run `python train.py` first: it saves model.joblib, which is judged as it is.
name: claims, saved model
dataset: claims.csv
label: outcome
model: {file: model.joblib}
split: {column: period}
floors: {recall: 0.6, f1: 0.35}
