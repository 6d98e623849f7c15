<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="10" failures="0" errors="0" skipped="2" time="0" name="imbgate">
  <testsuite tests="10" failures="0" errors="0" skipped="2" time="0" name="spec">
    <testcase classname="imbgate.spec" name="floor.recall" time="0">
      <system-out>recall 0.912 meets the floor 0.60: caught 31 of 34 positive rows (95% interval 0.770 to 0.970)</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="floor.f1" time="0">
      <system-out>F1 0.705 meets the floor 0.40: caught 31 of 34 positive rows, with 23 false alarms (95% interval 0.587 to 0.800)</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="ceiling.alert_rate" time="0">
      <system-out>alert rate 0.180 meets the ceiling 0.30: caught 31 of 34 positive rows, with 23 false alarms among 266 other rows (95% interval 0.141 to 0.227)</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="baseline" time="0">
      <system-out>the model is clear of the baseline: by plain or per-class accuracy it covers 0.825 of the way to a perfect score, and needs 0.20 (accuracy 0.913, baseline 0.887)</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="evidence" time="0">
      <system-out>34 positive rows judged, and a verdict needs 10</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="leakage" time="0">
      <system-out>no feature reproduces the label, and no positive row judged was seen in training</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="drop.recall" time="0">
      <skipped message="the change in recall was not judged: there is no base run">the change in recall was not judged: there is no base run</skipped>
    </testcase>
    <testcase classname="imbgate.spec" name="slice.band=size=&lt;=1.5.recall" time="0">
      <system-out>where "band=size" is "&lt;=1.5", recall 0.895 meets the floor 0.40: caught 17 of 19 positive rows (95% interval 0.686 to 0.971)</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="slice.band=size=&gt;1.5.recall" time="0">
      <system-out>where "band=size" is "&gt;1.5", recall 0.923 meets the floor 0.40: caught 12 of 13 positive rows (95% interval 0.667 to 0.986)</system-out>
    </testcase>
    <testcase classname="imbgate.spec" name="slice.band=size=rare.recall" time="0">
      <skipped message="where &quot;band=size&quot; is &quot;rare&quot;, recall was not judged: 2 positive rows, and a verdict needs 10">where "band=size" is "rare", recall was not judged: 2 positive rows, and a verdict needs 10</skipped>
    </testcase>
  </testsuite>
</testsuites>
