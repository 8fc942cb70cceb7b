# The report. Its script gets these texts too, so those that it uses have no plural forms and no formats.
title: [Factor stability report, 因子稳定性报告]
made: ["Made {time}", "生成于 {time}"]
by_day: [by day, 按日]
by_week: [by week, 按周]
by_month: [by month, 按月]
by_quarter: [by quarter, 按季度]
all_clear: [Nothing needs attention, 当前没有需要关注的问题]
was_clear: [Nothing needed attention, 没有需要关注的问题]
as_of: ["As of {day}", "截至 {day}"]
later_incidents: [{one: 1 later incident is open today, other: "{count} later incidents are open today"}, "此后发生的 {count} 项告警目前仍未恢复"]
troubled: [{one: "1 of {factors} needs attention", other: "{count} of {factors} need attention"}, "{factors}中有 {count} 个需要关注"]
monitoring_trouble: [The monitoring itself needs attention, 监控任务或数据需要关注]
models_affected: [{one: 1 model is affected, other: "{count} models are affected"}, "{count} 个模型受到影响"]
latest: ["{period} · {rows}", "{period} · {rows}样本"]
partial: ["{count} of its {of} periods", "含 {of} 期中的 {count} 期"]

uncounted: [Not counted, 未计算]
no_data: [No data, 无数据]
failed: [Failed, 计算失败]

monitors: [Monitors, 监控项]
monitor: [Monitor, 监控项]
latest_period: [Latest period, 最近一期]

model: [Model, 模型]
each_model: [Each model in full, 各模型详情]
models: [Models, 模型]
owner: ["Owner: {owner}", "负责人：{owner}"]
affected: [Affected, 受影响]
unaffected: [Not affected, 未受影响]
score_psi: [Score PSI, 评分 PSI]
approval: [Score pass rate, 评分通过率]
approval_at: ["Score pass rate at {cutoff:number}", "评分通过率（切分点 {cutoff:number}）"]
points_of_rate: [pp, 个百分点]
model_factors: [Factors needing attention, 需关注的因子]
impact: ["Shift of the mean score, in points", 各因子对平均分的影响（分）]
impact_rest: [{one: 1 other, other: "{count} others"}, "其余 {count} 个"]

attention: [Needs attention, 需要关注]
more: ["{count} more", "另有 {count} 个"]
more_in: ["{count} more in {monitor}", "{monitor} 中另有 {count} 个"]
volume_low: ["Too few rows: {period} has {rows}, {share:percent} of the usual {usual:number}.", "样本量偏低：{period} 为 {rows}，是平时（{usual:number} 条）的 {share:percent}。"]
volume_high: ["Too many rows: {period} has {rows}, {share:percent} of the usual {usual:number}.", "样本量偏高：{period} 为 {rows}，是平时（{usual:number} 条）的 {share:percent}。"]
handled_count: ["{count} acknowledged, accepted or silenced", "另有 {count} 个已认领、已接受或已静默"]
handled: ["Acknowledged, accepted or silenced", 已认领、已接受或已静默]
empty_since: ["No rows since {period}. The figures shown are from before then.", "自 {period} 起没有数据，所示结果来自此前各期。"]
overdue: ["Nothing has been counted after {end}, though periods up to {due} are due.", "{end} 之后尚未计算，而截至 {due} 的各期均已到期。"]
unreported: [No period has been counted in this range., 该范围内没有已计算的数据。]
since: [Since, 始于]
top_bin: [Top bin and its share of rows, 首要分箱及其样本占比]
why: [What happened, 情况说明]
together.feed:
  - "{count} factors broke together, so check the upstream feed first. The figures are those of {factor}."
  - "{count} 个因子同时出现数据异常，请先检查上游数据源。所列数值为 {factor} 的结果。"
together.group:
  - "{count} factors of {name} changed together, so check that feed first. The figures are those of {factor}."
  - "{name} 的 {count} 个因子同时出现异常，请先检查该数据源。所列数值为 {factor} 的结果。"
together.mix:
  - "{name}={value:label} grew from {before:percent} to {now:percent} of rows, which moved these {count} factors. The figures are those of {factor}."
  - "{name}={value:label} 的样本占比由 {before:percent} 升至 {now:percent}，带动这 {count} 个因子发生漂移。所列数值为 {factor} 的结果。"
waiting: ["The latest period looks half-loaded, so its factors are judged once the rest of its rows arrive.", 最近一期疑似尚未加载完整，各因子待数据到齐后再作判断。]

factors_hint: [Each cell is one period against the baseline. Choose a row or a cell for its charts., 每格为一期与基准期的对比。点击某行或某格查看图表。]
search: [Search factors or models, 搜索因子或模型]
factor: [Factor, 因子]
state: [State, 状态]
psi: [PSI, PSI]
peak: [Peak, 峰值]
peak_hint: ["The highest PSI, leaving out sampling noise and half-loaded periods", 排除抽样误差和未加载完整的统计期后的最高 PSI]
no_match: [No factor matches., 没有匹配的因子。]
show_all: ["Show all {n}", "显示全部 {n} 个"]
needs_script: [The heat map and the charts need JavaScript., 热力图和图表需要启用 JavaScript。]
why_no_data: ["The source had no rows for {period}.", "数据源在 {period} 没有数据。"]
why_uncounted: ["No run or backfill has counted this factor for {period}, or the result has been pruned.", "尚无任务或回溯计算过该因子在 {period} 的结果，或结果已被清理。"]
only_latest: ["The report explains only its latest period, {period}.", "报告仅解读最近一期（{period}）。"]

period: [Period, 统计期]
summary: ["PSI {psi} · {rows} rows · noise floor {floor} · baseline version {version}", "PSI {psi} · {rows} 条样本 · 噪声上限 {floor} · 基准版本 {version}"]
trend: [PSI trend, PSI 趋势]
refit: [New baseline, 基准更新]
floor: [Noise floor, 噪声上限]
compare: ["Shares by bin: {before} and {now}", "分箱占比：{before} / {now}"]
usual_share: ["Share of the {label} bin, and its usual range", "「{label}」分箱占比及日常波动范围"]
usual_range: [Usual range, 日常波动范围]
day_off: [Day off, 节假日]
baseline: [Baseline, 基准期]
current: [Current, 本期]
ranked: [Bins by share of the drift, 分箱漂移贡献排名]
bin: [Bin, 分箱]
change: ["Change, pp", 变化（百分点）]
drift_share: [Share of drift, 漂移贡献]
shares: [Bin shares over time, 分箱占比趋势]
other_bins: ["{n} other bins", "其余 {n} 个分箱"]
missing_rate: [Missing rate, 缺失率]
segments: [Segments, 分群]
segment: [Segment, 分群]
row_share: [Share of rows, 样本占比]
mix: [Mix, 结构变化]
within: [Within, 内部变化]
segments_hint: ["Each segment is compared with its own baseline. For each column, mix and within add up to the factor's PSI.", 各分群与其自身的基准期对比。同一分群字段下，结构变化与内部变化之和等于该因子的 PSI。]
volume: [Volume, 样本量]
rows: [Rows, 样本量]

incident: [Incident, 告警]
incidents: [Incidents, 告警]
no_incidents: [No incident in this range., 该范围内没有告警。]
subject: [Subject, 对象]
kind: [Kind, 类型]
severity: [Severity, 级别]
status: [Status, 状态]
first_period: [First period, 开始]
last_period: [Last period, 最近]

baselines: [Baselines, 基准版本]
version: [Version, 版本]
sample: [Sample, 样本]
effective: [In effect from, 生效日期]
created: [Made, 创建]
reason: [Reason, 原因]
factor_names: [Factors, 因子]
left_out: ["Columns that are not monitored: {count}", "未纳入监控的字段：{count} 个"]

method: [How the numbers were made, 计算方法]
method_formula:
  - "PSI = Σ (a − e) × ln(a / e) over a factor's bins, where e is a bin's share of the baseline's rows and a its share of the period's. The bins are frozen with the baseline, and every row falls in exactly one, missing values included."
  - "PSI = Σ (a − e) × ln(a / e)，对因子的所有分箱求和；e 为该分箱在基准期的样本占比，a 为本期占比。分箱随基准期固定，每条样本（含缺失值）恰好落入一个分箱。"
method_empty_half_row:
  - "Empty bins (half_row): a bin that is empty on both sides adds nothing. If it is empty on one, that side's share is the lesser of 0.5 / its row count and the other side's share. Shares are not renormalised."
  - "空箱处理（半条样本）：两侧均为空的分箱不计入；仅一侧为空时，该侧占比取“0.5 / 该侧样本量”与另一侧占比中的较小者，不再归一化。"
method_empty_epsilon:
  - "Empty bins (epsilon): every share is raised to at least epsilon. Shares are not renormalised."
  - "空箱处理（占比下限）：低于下限的占比按下限计，不再归一化。"
method_epsilon: ["{rule} Here epsilon is {epsilon}.", "{rule}此处下限为 {epsilon}。"]
method_noise:
  - "Without drift, PSI / (1/n + 1/m) follows χ² with one degree of freedom fewer than there are non-empty bins (Yurdakul 2018); n and m are the two row counts. The noise floor is the PSI that chance alone exceeds with the alert rule's p-value. A PSI above a threshold but under the floor is within sampling noise."
  - "没有漂移时，PSI / (1/n + 1/m) 服从 χ² 分布，自由度为非空分箱数减一（Yurdakul 2018），n 和 m 为两侧样本量。噪声上限是仅凭抽样波动、以告警规则的 p 值为概率才会超过的 PSI。超过阈值但低于噪声上限的结果，记为“抽样误差内”。"
method_rollup:
  - "A month or quarter is scored on the sum of its periods' counts, never on an average of PSI. Counts on different baseline versions are kept apart. A week counts, whole, in the month that holds its Thursday."
  - "月度和季度结果由各期计数相加后重新计算，而非对 PSI 取平均。不同基准版本的计数不会合并。跨月的周整体计入其周四所在的月份。"
method_impact:
  - "A factor's shift of the mean score is Σ (a − e) × the bin's scorecard points. The score pass rate is the share of scored rows on the approved side of the cut-off."
  - "因子对平均分的影响 = Σ (a − e) × 该分箱的评分卡分值。评分通过率为有评分的样本中，处于切分点通过一侧的占比。"
method_rule:
  - "{monitor}: PSI is slight above {slight}, moderate above {moderate} and severe above {severe}. A factor alerts from “{severity}” (a model's score from “slight”) when p < {p} on at least {rows} rows. A factor may have its own thresholds. Periods are cut in {zone}."
  - "{monitor}：PSI 高于 {slight} 为轻微，高于 {moderate} 为中度，高于 {severe} 为严重。达到“{severity}”（模型评分为“轻微”）、p < {p} 且样本不少于 {rows} 条时告警。因子可单独设置阈值。统计期按 {zone} 时区划分。"
method_sheets:
  - "PSI has a row for each factor and baseline version. Results has each PSI with its thresholds and empty-bin rule. Counts has each result's rows by bin, and its contributions sum to the PSI. Bins defines the bins. Periods lists every counted period, with those that had no rows or a failed factor."
  - "PSI 表每个因子及基准版本一行；“结果”表列出每个 PSI 及其阈值和空箱处理方式；“计数”表列出各分箱的样本量，“PSI 贡献”之和即为 PSI；“分箱”表为分箱定义；“统计期”表列出所有已计算的统计期，包括无数据或有因子失败的统计期。"
method_edges:
  - "Labels are rounded; lower and upper are exact, and are stored as text to keep every digit. An empty edge is open. A number listed in values leaves the range around it. Against a float32 column, edges and values are rounded to float32."
  - "“分箱名称”经过舍入；“下界”和“上界”为精确边界，以文本保存以保留全部位数，留空表示无界。“单独数值”中列出的数值不再计入其所在区间。对 float32 字段，边界和取值先舍入为 float32。"
