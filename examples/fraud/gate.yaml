# A fraud team's whole gate. The labels and the scores come from different systems.
name: card fraud
dataset: transactions.csv
label: fraud
id: payment
predictions: {file: scores.csv, score: score}
threshold: 0.2

weight: sample_weight  # the extract has one in 20 of the honest payments
entity: card           # ten frauds on one card are not ten pieces of evidence
time: paid_at
costs: {miss: amount, false_alarm: 4}

floors:
  recall_by_cost: 0.55        # of the money at risk
  recall@fpr=0.01: 0.65
  precision@top=40/week: 0.5  # the reviewers can work 40 alerts a week
ceilings:
  alert_rate: 0.01
slices:
  channel: {floors: {recall: 0.5}}
gate:
  max_drop: {recall_by_cost: 0.03}
