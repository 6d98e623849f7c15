# The four outputs beside this file are a run of it by imbgate 0.1.0. Every later release must still open them.
dataset: claims.csv
label: label
split: {column: side}
floors: {recall: 0.6, f1: 0.4}
ceilings: {alert_rate: 0.3}
costs: {miss: 20, false_alarm: 1}
slices:
  band=size: {floors: {recall: 0.4}}
  x1:
gate:
  max_drop: {recall: 0.05}
