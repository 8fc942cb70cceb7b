# Explanations. Each verdict but `drift` has a sentence, which comes first.
verdict.stable: ["{factor} is stable: PSI {psi:psi}.", "{factor} 分布稳定，PSI 为 {psi:psi}。"]
verdict.below_threshold:
  - "{factor} has a PSI of {psi:psi}, which is below its alert threshold of {threshold:number}."
  - "{factor} 的 PSI 为 {psi:psi}，未达告警阈值 {threshold:number}。"
verdict.within_sampling_noise:
  - "{factor} has a PSI of {psi:psi}, but with {rows} that is within sampling noise."
  - "{factor} 的 PSI 为 {psi:psi}，但样本仅 {rows}，仍在抽样误差范围内。"
verdict.on_a_holiday:
  - "{factor} has a PSI of {psi:psi} {comparison}, but this is a holiday. It alerts if the shift outlasts the holiday."
  - "{factor} 的 PSI 为 {psi:psi}（{comparison}），但当天是节假日；若节后仍未恢复，届时告警。"
verdict.within_usual_variation:
  - "{factor} has a PSI of {psi:psi} {comparison}, but that is within its usual variation."
  - "{factor} 的 PSI 为 {psi:psi}（{comparison}），但仍在其日常波动范围内。"
verdict.too_few_rows:
  - "{factor} has a PSI of {psi:psi}, but {rows} cannot be judged: much of it may be sampling noise."
  - "{factor} 的 PSI 为 {psi:psi}，但样本仅 {rows}，不足以判断，其中很大一部分可能是抽样误差。"
verdict.waiting_for_rows:
  - "{factor} has a PSI of {psi:psi}, but with {rows} the period looks half-loaded. It is judged once the rest arrive."
  - "{factor} 的 PSI 为 {psi:psi}，但本期仅 {rows}样本，疑似尚未加载完整，待数据到齐后再作判断。"
verdict.alerts_off:
  - "{factor} has a PSI of {psi:psi} {comparison}, but that is not set to alert."
  - "{factor} 的 PSI 为 {psi:psi}（{comparison}），但该项未开启告警。"
verdict.feed_fault:
  - "{factor} fails a feed check, at a PSI of {psi:psi}. {findings}."
  - "{factor} 出现数据异常，PSI 为 {psi:psi}。{findings}。"
verdict.drift: ["{factor} drifts, with a PSI of {psi:psi} {comparison}.", "{factor} 出现漂移，PSI 为 {psi:psi}（{comparison}）。"]
replaced:
  - "This result is on baseline version {version}. The next run uses version {newest}."
  - "该结果基于基准版本 {version}，下次运行将使用版本 {newest}。"

mix_grew:
  - "{share:percent} of {factor}'s drift comes from {segment} growing from {before:percent} to {now:percent} of rows{rest}."
  - "{factor} 的漂移有 {share:percent} 来自 {segment} 占比由 {before:percent} 升至 {now:percent}{rest}。"
mix_emerged:
  - "{share:percent} of {factor}'s drift comes from {segment}, which was rare or absent before, growing to {now:percent} of rows{rest}."
  - "{factor} 的漂移有 {share:percent} 来自此前很少或未出现的 {segment} 占比升至 {now:percent}{rest}。"
mix_shrank:
  - "{share:percent} of {factor}'s drift comes from {segment} shrinking from {before:percent} to {now:percent} of rows{rest}."
  - "{factor} 的漂移有 {share:percent} 来自 {segment} 占比由 {before:percent} 降至 {now:percent}{rest}。"
segment: ["{column}={value:label}", "{column}={value:label}"]
steady: ["; within each {column}, {factor} is stable", "；各 {column} 内部，{factor} 保持稳定"]
within_one:
  - "{share:percent} of {factor}'s drift is a change within {segment}, not a change in the mix of {column}."
  - "{factor} 的漂移有 {share:percent} 来自 {segment} 内部的变化，而非 {column} 结构变化。"
within_all:
  - "{factor} itself changed, across {column} values: their mix explains {share:percent} of the drift."
  - "{factor} 在多个 {column} 内部都发生了变化，{column} 结构变化仅解释漂移的 {share:percent}。"
offset:
  - "The mix of {column} ({mix:signed_psi}) and changes within it ({within:signed_psi}) pull {factor}'s PSI in opposite directions."
  - "{column} 结构变化（{mix:signed_psi}）与其内部变化（{within:signed_psi}）对 {factor} 的 PSI 影响方向相反。"

drift: [drift, 漂移]
change: [change, 变化]
onset.step: ["The {what} began abruptly in the period of {onset}.", "{what}始于 {onset} 这一期，属于突变。"]
onset.gradual: ["The {what} has built up gradually since about {onset}.", "{what}自 {onset} 前后开始逐步累积。"]
onset.standing: ["The {what} was already there on {onset}, the earliest period examined.", "在可追溯的最早一期（{onset}）{what}已经存在。"]
bin: ["The {label} bin is {share:percent} of the {what} (share of rows {change}).", "{label}分箱贡献 {share:percent} 的{what}（样本占比 {change}）。"]
new_values: ["Values outside the baseline's bins: {values}.", "基准期分箱之外的取值：{values}。"]
impact: ["It moves the mean score of {model} by {points:signed} points.", "它使模型 {model} 的平均分变化 {points:signed} 分。"]
drivers: ["Factors by their shift of the mean score: {drivers}.", "各因子对平均分的影响：{drivers}。"]
driver: ["{factor} {points:signed}", "{factor} {points:signed}"]
approval:
  - "At the cut-off of {cutoff:number}, the score's pass rate goes from {before:percent} to {now:percent}."
  - "按切分点 {cutoff:number} 计，评分通过率由 {before:percent} 变为 {now:percent}。"
new_cutoff:
  - "The cut-off changed during {window}, so its pass rate is of the periods from {day}."
  - "{window} 期间调整了切分点，其评分通过率仅含 {day} 起的统计期。"
earlier:
  - "It last drifted from {first} to {last}, with a PSI of up to {psi:psi}. Since that peak, {moves}."
  - "上一次漂移为 {first} 至 {last}，PSI 最高 {psi:psi}。与峰值时相比，{moves}。"
eased: ["The drift has eased from a PSI of {psi:psi}. Since that peak, {moves}.", "漂移已从 PSI {psi:psi} 的峰值回落。与峰值时相比，{moves}。"]
moves:
  - "the {lost} bin went from {lost_then:percent} to {lost_now:percent} of rows, and {won} from {won_then:percent} to {won_now:percent}"
  - "{lost}分箱占比由 {lost_then:percent} 降至 {lost_now:percent}，{won}分箱由 {won_then:percent} 升至 {won_now:percent}"

# Windows and segments.
against: ["against {window}", "对比 {window}"]
in_segment: ["{factor} in {segment}", "{segment} 分群的 {factor}"]
segment_incident: ["{segment} has an incident of its own. {incident}", "{segment} 分群另有告警。{incident}"]
more_segment_incidents:
  - {one: "One more segment has an incident.", other: "{count} more segments have incidents."}
  - "另有 {count} 个分群存在告警。"
count.day: [{one: "{count} day", other: "{count} days"}, "{count} 天"]
count.week: [{one: "{count} week", other: "{count} weeks"}, "{count} 周"]
count.month: [{one: "{count} month", other: "{count} months"}, "{count} 个月"]
some.day: ["{some} of {all} days", "{all} 天中的 {some} 天"]
some.week: ["{some} of {all} weeks", "{all} 周中的 {some} 周"]
some.month: ["{some} of {all} months", "{all} 个月中的 {some} 个月"]
coverage: ["The counts for {window} are of {periods}, from {days}.", "{window} 的计数涵盖 {periods}（{days}）。"]
other_version:
  - "The periods from {days} were counted on baseline version {version}, and have a PSI of {psi:psi} against it."
  - "{days} 按基准版本 {version} 计数，对比该版本的 PSI 为 {psi:psi}。"
error.no_window:
  - "'{text}' is not a date or a window. Write it like 2026-06-03, 2026-06, 2026Q2 or 2026-06-01..2026-06-15."
  - "“{text}”不是有效的日期或时间窗口。请写成 2026-06-03、2026-06、2026Q2 或 2026-06-01..2026-06-15。"
error.backwards: ["The window '{text}' ends before it begins.", "时间窗口“{text}”的截止日早于起始日。"]
error.no_counts: ["{factor} has no result for {window}.", "{factor} 在 {window} 没有结果。"]
error.no_period: ["{factor} has no result for {period}. Its latest is for {latest}.", "{factor} 在 {period} 没有结果，最近一期为 {latest}。"]
error.no_results: ["The history has no results for '{factor}'.", "历史库中没有“{factor}”的结果。"]
error.because: ["{error} {reason}", "{error}{reason}"]
error.nothing: ["The history has no result for {window}.", "历史库中没有 {window} 的结果。"]
error.other_bins:
  - "{factor} was counted on different bins in {before} and {now}. Compare each with the baseline instead."
  - "{factor} 在 {before} 与 {now} 的分箱不同，无法直接对比，请分别与基准期对比。"
error.same_periods:
  - "For {factor}, {before} and {now} are the same periods, so there is nothing to compare."
  - "对 {factor} 而言，{before} 与 {now} 属于相同的统计期，无法对比。"
error.no_segment:
  - "'{text}' is not a segment. Write it like channel=app, with one of the monitor's `segments`."
  - "“{text}”不是有效的分群。请写成 channel=app 的形式，字段须在监控任务的 `segments` 中。"
