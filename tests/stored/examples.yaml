# What imbgate 0.1.0 gave for the examples. A change here changes users' verdicts, so it belongs in the changelog.
worked/failing:
  checks: {floor.recall: false, floor.f1: false, baseline: false, evidence: true, leakage: true}
  methods:
    naive:
      confusion: [5, 2, 22, 571]
      metrics: {roc_auc: 0.933682, average_precision: 0.451438, brier: 0.032311}
    oversample:
      confusion: [27, 112, 0, 461]
      metrics: {roc_auc: 0.938918, average_precision: 0.339833, brier: 0.137758}
    undersample:
      confusion: [27, 109, 0, 464]
      metrics: {roc_auc: 0.938724, average_precision: 0.322581, brier: 0.136388}
    class_weight:
      confusion: [27, 107, 0, 466]
      metrics: {roc_auc: 0.939177, average_precision: 0.3346, brier: 0.132542}
    tuned_threshold:
      confusion: [25, 88, 2, 485]
      metrics: {roc_auc: 0.933682, average_precision: 0.451438, brier: 0.032311}
worked/passing:
  checks: {floor.recall: true, floor.f1: true, baseline: true, evidence: true, leakage: true}
  methods:
    naive:
      confusion: [5, 2, 22, 571]
      metrics: {roc_auc: 0.933682, average_precision: 0.451438, brier: 0.032311}
    oversample:
      confusion: [27, 112, 0, 461]
      metrics: {roc_auc: 0.938918, average_precision: 0.339833, brier: 0.137758}
    undersample:
      confusion: [27, 109, 0, 464]
      metrics: {roc_auc: 0.938724, average_precision: 0.322581, brier: 0.136388}
    class_weight:
      confusion: [27, 107, 0, 466]
      metrics: {roc_auc: 0.939177, average_precision: 0.3346, brier: 0.132542}
    tuned_threshold:
      confusion: [25, 88, 2, 485]
      metrics: {roc_auc: 0.933682, average_precision: 0.451438, brier: 0.032311}
claims/built-in:
  checks: {floor.recall: true, floor.f1: true, baseline: true, evidence: true, leakage: true}
  methods:
    naive:
      confusion: [17, 8, 47, 1129]
      metrics: {roc_auc: 0.93012, average_precision: 0.538402, brier: 0.034414}
    oversample:
      confusion: [54, 166, 10, 971]
      metrics: {roc_auc: 0.929598, average_precision: 0.549624, brier: 0.103064}
    undersample:
      confusion: [53, 178, 11, 959]
      metrics: {roc_auc: 0.926836, average_precision: 0.549547, brier: 0.111808}
    class_weight:
      confusion: [54, 166, 10, 971]
      metrics: {roc_auc: 0.93089, average_precision: 0.551529, brier: 0.103748}
    tuned_threshold:
      confusion: [49, 80, 15, 1057]
      metrics: {roc_auc: 0.93012, average_precision: 0.538402, brier: 0.034414}
claims/factory:
  checks: {floor.recall: true, floor.f1: true, baseline: true, evidence: true, leakage: true, drop.recall: null}
  methods:
    naive:
      confusion: [48, 52, 19, 1136]
      metrics: {roc_auc: 0.936153, average_precision: 0.579983, brier: 0.043374}
    oversample:
      confusion: [61, 360, 6, 828]
      metrics: {roc_auc: 0.928527, average_precision: 0.562318, brier: 0.207957}
    undersample:
      confusion: [61, 378, 6, 810]
      metrics: {roc_auc: 0.927459, average_precision: 0.571659, brier: 0.218436}
    class_weight:
      confusion: [57, 182, 10, 1006]
      metrics: {roc_auc: 0.934821, average_precision: 0.581082, brier: 0.104756}
    tuned_threshold:
      confusion: [54, 78, 13, 1110]
      metrics: {roc_auc: 0.936153, average_precision: 0.579983, brier: 0.043374}
claims/predictions:
  checks: {floor.recall: true, floor.f1: true, baseline: true, evidence: true, leakage: null, slice.region=south.recall: true,
    slice.region=east.recall: true, slice.region=north.recall: true, slice.region=west.recall: true}
  methods:
    model:
      confusion: [54, 72, 13, 1116]
      metrics: {roc_auc: 0.936153, average_precision: 0.579983, brier: 0.043374}
