# Three rare classes. Joined, they pass. One by one, worn_tool fails, so the run exits with 1.
name: machine failures
dataset: machines.csv
label: failure
split: {folds: 5}
floors: {recall: 0.7, precision: 0.3}
gates:
  heat: {positive: overheating}
  load: {positive: overload}
  wear: {positive: worn_tool, floors: {recall: 0.5}}
  any:
    positive: [overheating, overload, worn_tool]
    floors: {recall: 0.6, precision: 0.15}
