# The governance pack. It takes the names of things from term.yaml, report.yaml and outcome.yaml.
title: ["Model monitoring pack, {window}", "模型监控报告（{window}）"]
about: ["{days} · as it stood on {day} · made {time}", "报告期 {days} · 状态截至 {day} · 生成于 {time}"]
chapter: ["{number}. {title}", "{number}. {title}"]
names: ["{names}", "{names}"]
beside: ["{one} · {other}", "{one} · {other}"]

summary: [Summary, 总体结论]
main_findings: [Main findings, 主要发现]
findings: [Findings, 监控发现]
contents:
  - "The chapters have the numbers in the table, and are followed by {rest}."
  - "各项详情见上表编号对应的章节，其后为：{rest}。"
monitor: [Monitor, 监控任务]
other_factors: ["{monitor}: factors in no model", "{monitor}：未入模因子"]
score_of: ["Monitor: {monitor} · Score: {score}", "监控任务：{monitor} · 评分字段：{score}"]
score_psi: ["Score PSI against\nthe baseline", "评分 PSI 对比\n基准期"]
score_psi_before: ["Score {psi}", "评分 {psi}"]
shifted: [Factors shifted or faulty, 异常因子数]
latest_bad_rate: ["Latest ripe\nbad rate", "最近到期\n批次坏账率"]
latest_ks: ["Latest\nripe KS", "最近到期\n批次 KS"]
open_incidents: [Open incidents, 未恢复告警]

status.action: [Action needed, 需处理]
status.unknown: [Not assessed, 无法评估]
status.watch: [Watch, 需关注]
status.stable: [Stable, 稳定]
tally.action: [{one: 1 needs action, other: "{count} need action"}, "{count} 个需处理"]
tally.unknown: ["{count} not assessed", "{count} 个无法评估"]
tally.watch: ["{count} to watch", "{count} 个需关注"]
tally.stable: ["{count} stable", "{count} 个稳定"]
given_when: [Given when, 判定条件]
rule.action:
  - The score has shifted severely or fails a feed check; or, in the latest ripe cohort, its ranking has decayed or the bad rate is higher than expected. For factors in no model, one has shifted severely.
  - 评分出现严重漂移或数据异常；或最近到期批次的区分度下降、坏账率高于预期。未入模因子中，任一因子出现严重漂移。
rule.unknown: ["The score has no counts in the window, or too few rows. For factors in no model, none has enough.", 评分在报告期内没有结果或样本不足；未入模因子则为全部没有足够样本。]
rule.watch:
  - The score has shifted slightly or moderately; a factor has shifted moderately or more, fails a feed check, has lost predictive power or could not be counted; the bad rate is lower than expected; a period was never counted; or an incident is open.
  - 评分出现轻微或中度漂移；或有因子中度及以上漂移、数据异常、预测能力下降、计算失败；或坏账率低于预期；或有统计期未计算；或有告警尚未恢复。
rule.stable: [None of these., 以上情况均未出现。]

finding.no_score: [The score has too few counted rows to be judged., 评分没有足够的已计算样本，无法判断。]
finding.no_factors: [No factor has enough counted rows to be judged., 各因子均没有足够的已计算样本，无法判断。]
finding.score: ["The score is {verdict}, with a PSI of {psi:psi} against the baseline.", "评分对比基准期的 PSI 为 {psi:psi}，判定为{verdict}。"]
finding.score_shifted: ["The score shows a {severity} shift, with a PSI of {psi:psi} against the baseline.", "评分出现{severity}漂移，对比基准期的 PSI 为 {psi:psi}。"]
finding.score_faulty: ["The score fails a feed check. {findings}.", "评分出现数据异常。{findings}。"]
finding.outcome: ["{problem}. {evidence}", "{problem}。{evidence}"]
finding.noted: ["{text} {note}", "{text}{note}"]
finding.ranking_decayed: [The score's ranking has decayed, 评分区分度下降]
finding.bad_rate_high: [The bad rate is higher than expected, 坏账率高于预期]
finding.bad_rate_low: [The bad rate is lower than expected, 坏账率低于预期]
finding.weakened: ["Predictive power has been lost by {factors}.", "预测能力下降的因子：{factors}。"]
finding.shifted:
  - {one: "1 of {of} has shifted: {factors}.", other: "{count} of {of} have shifted: {factors}."}
  - "{of}中有 {count} 个出现中度及以上漂移：{factors}。"
finding.factor: ["{factor} (PSI {psi:psi})", "{factor}（PSI {psi:psi}）"]
finding.faulty: ["A feed check fails for {factors}.", "数据异常的因子：{factors}。"]
finding.none_shifted: ["Over the window as a whole, no factor has shifted more than slightly.", 按报告期整体计，没有因子出现中度及以上漂移。]
finding.uncounted: ["The figures lack {periods} of the window, never counted or since pruned.", "报告期内有 {periods}未计算或已清理，未计入各项数值。"]
finding.failed: ["Counting failed in some periods for {factors}.", "部分统计期计算失败的因子：{factors}。"]
finding.incidents:
  - one: "1 incident was still open at the end, on {about}. {handling}"
    other: "{count} incidents were still open at the end, on {about}. {handling}"
  - "期末有 {count} 项告警未恢复，涉及 {about}。{handling}"
finding.handled: [None was left unattended., 均已认领或接受。]
finding.unhandled:
  - {one: "1 had not been acknowledged or accepted.", other: "{count} had not been acknowledged or accepted."}
  - "其中 {count} 项尚未认领或接受。"

against.baseline: [Against the baseline, 对比基准期]
against.month: [Against the month before, 对比上月]
psi.baseline: [PSI against the baseline, PSI 对比基准期]
psi.month: [PSI against the month before, PSI 对比上月]
psi.window: ["PSI against\n{window}", "PSI 对比\n{window}"]
psi.before: [PSI against the window before, PSI 对比上期]
counted.day: [Days with rows, 有数据的天数]
counted.week: [Weeks with rows, 有数据的周数]
cutoff: [Cut-off, 切分点]
baseline_pass_rate: [Baseline's pass rate at that cut-off, 同一切分点下的基准期通过率]
baseline_approval_rate: [Baseline's approval rate, 基准期审批通过率]
impact: ["Score impact,\npoints", "对平均分的\n影响（分）"]
weight: [Importance, 重要性]
on_version: ["{factor}, on baseline {version}, {days}", "{factor}，基准版本 {version}，{days}"]

sheet.factors: [Factors, 因子]
sheet.impact: [Score impact, 对平均分的影响]
sheet.chart_data: [Chart data, 图表数据]
chart.score_psi: [Score PSI by month, 评分 PSI 月度趋势]
chart.distribution: [Score distribution, 评分分布]
chart.factors: [PSI of the factors of most concern, 重点因子 PSI 月度趋势]
chart.bad_rate: [Bad rate by cohort, 各批次坏账率]
chart.ranking: [AUC and KS by cohort, 各批次 AUC 与 KS]
table.score: [The score by month, 评分月度指标]
table.distribution: ["Score distribution by month, as shares of rows", 评分分布（各月样本占比）]
table.factors: ["Factors in {window}", "{window} 因子表现"]
table.against_baseline: ["Factors' PSI by month, against the baseline", 因子月度 PSI（对比基准期）]
table.against_month: ["Factors' PSI by month, against the month before", 因子月度 PSI（对比上月）]
table.impact: ["Factors' shift of the mean score by month, in points against the baseline", 各因子对平均分的月度影响（分，对比基准期）]
table.cohorts: ["Outcome {outcome} by cohort, on {factor}", "{outcome} 各批次表现（按 {factor}）"]
table.ivs: ["IV on {outcome} by cohort", "{outcome} 各批次 IV"]
none_ripe:
  - "No cohort was ripe on {outcome} by the end of the window. It takes {days:number} days to mature."
  - "截至期末，{outcome} 尚无到期批次，其表现期为 {days:number} 天。"
note.partial: ["* Some periods that have rows are left out: the factor failed in them, or was not counted on the same bins.", "* 部分有数据的统计期未计入：该因子当时计算失败，或未按相同分箱计数。"]
note.refitted: ["† A new baseline came into use. The figure is of the periods that were counted on it.", "† 当月启用了新的基准版本，数值仅含按新版本计数的统计期。"]
note.cutoff: ["‡ The cut-off changed. The pass rate is of the periods at the new one.", "‡ 期间调整了切分点，通过率仅含按新切分点执行的统计期。"]
note.other_bins: [Months that were counted on other bins have no shares here., 按其他分箱计数的月份不在此列示。]
note.cohorts:
  - The change from the baseline's bad rate is split, in percentage points, into what the applicants' drift explains and the rest. A ripe cohort's expected rate is of its rows with a known outcome, and an unripe one's of all its rows.
  - 坏账率相对基准期的变化拆分为客群漂移可解释与无法解释两部分，单位为百分点。已到期批次的预计坏账率按有表现样本计算，未到期批次按全部样本计算。
note.ivs: ["A coloured cell is one where the IV collapsed, or the bins' order of risk reversed.", 着色单元格表示 IV 大幅下降或分箱风险倒挂。]

peak: [Peak PSI, PSI 峰值]
ended: [Ended, 结束]
state_on: ["State on {day}", "截至 {day} 的状态"]
actions: [Who did what, 处理记录]
no_incidents: [No incident was open in the window. Periods that were only backfilled raise none., 报告期内没有告警。仅通过回溯计算的统计期不会触发告警。]
no_actions: [Nobody had acknowledged or accepted any of them by the end of the window., 截至期末，上述告警均无人认领或接受。]
when: [When, 时间]
who: [Who, 处理人]
what: [Action, 操作]
note: [Note, 备注]
applies_to: [Incidents or factors, 告警编号或因子]
everything: [All, 全部]
unsilenced: [Silence ended, 结束静默]
baselines: [Baseline changes, 基准变更]
used_from: [First period in this pack, 本报告中的首期]
baseline_changes:
  - {one: "One change came into use in the window, and is in bold.", other: "{count} changes came into use in the window, and are in bold."}
  - "报告期内有 {count} 项基准变更生效，以粗体标出。"
no_baseline_changes: [No baseline changed in the window. The figures are on these versions., 报告期内基准没有变更。各项数值基于以下版本。]

method: [Method, 方法说明]
method_windows:
  - Each month is compared with the factor's baseline and with the month before, on the baseline's bins. A shift counts only if it is beyond sampling noise. A short break that the month's sum dilutes shows among the incidents.
  - 各月均按基准期的分箱，分别与基准期和上月对比；超出抽样误差的变化才视为漂移。被月度合计稀释的短期异常，见“告警”一章。
method_as_of:
  - Periods, incidents, people's actions and outcomes that came after the window's last day are left out. A cohort has outcomes here only if it was ripe by then. Thresholds and scorecard points are those in force when the pack was made.
  - 报告期末之后的统计期、告警、处理记录和贷后表现均不计入；仅期末已到表现期的批次列示实际表现。阈值和评分卡分值以生成报告时的配置为准。

signing: [Sign-off, 审阅与签署]
comments: [Comments and decisions, 审阅意见与决议]
sign.role: [Role, 角色]
sign.name: [Name, 姓名]
sign.signature: [Signature, 签字]
sign.date: [Date, 日期]
sign.prepared: [Prepared by, 编制人]
sign.reviewed: [Reviewed by, 复核人]
sign.approved: [Approved by, 批准人]
