# Why something failed or was left out. Histories store these keys: one may gain a better text, but never another name.
# A value named `cell` comes from a row of the source, and is left out of messages.
unforeseen: ["{type}: {detail}", "意外错误（{type}）：{detail}"]
did_you_mean: [" Did you mean '{name}'?", "是否应为“{name}”？"]

left_out.dates: [dates, 日期字段]
left_out.id: [an id, 编号字段]
left_out.id_or_text: [an id or free text, 编号或自由文本]
left_out.not_in_baseline: [not in the baseline, 基准期没有该字段]
left_out.not_watched: [not among the monitor's factors, 不在该监控任务的因子之列]
unfit.long_name: ["its name is over {limit} characters", "字段名超过 {limit} 个字符"]
unfit.dates: ["unfit to monitor: it holds dates or times. Turn it into a number, such as an age in days.", 无法监控：该字段为日期或时间。请先转换为数值，例如距今天数。]
unfit.nested: ["unfit to monitor: it holds lists or records, not single values.", 无法监控：该字段为列表或嵌套结构。请先展开为多个字段。]
unfit.not_utf8: ["unfit to monitor: it holds text or bytes that are not valid UTF-8.", 无法监控：该字段含有非 UTF-8 编码的内容。]
unfit.scattered:
  - "unfit to monitor: {share:percent} of the baseline lies outside its most frequent values, as with an id or free text. Leave it out, or group its values."
  - "无法监控：基准期 {share:percent} 的样本不属于高频取值，疑似编号或自由文本。请移除该因子，或先对取值归类。"
not_numbers: ["most of its values are not numbers. Remove its `edges` or `kind: numeric`.", "该字段的多数取值不是数值。请去掉 `edges` 或 `kind: numeric`。"]

no_baseline: ["The monitor has no `baseline`. Give one, or import counts with `baseline import`.", "该监控任务未配置 `baseline`。请补充配置，或用 `baseline import` 导入计数。"]
no_usable_column: ["The source has no usable column. Name some under `factors`.", "数据源没有可监控的字段。请在 `factors` 中指定。"]
too_many_columns: ["The source has {count:number} columns; name at most {limit:number} as factors.", "数据源有 {count:number} 个字段，请指定不超过 {limit:number} 个因子。"]
baseline_not_over: ["The baseline window ends on {end}, which is not over yet. Choose an earlier end.", "基准期截至 {end}，该日尚未结束。请改用更早的日期。"]
baseline_empty: ["The baseline ({sample}) has no rows. Check its dates and the source.", "基准期（{sample}）没有数据。请检查日期和数据源。"]
baseline_not_split:
  - "The baseline's rows have changed or gone, so they cannot be split by the new segment column. Run `psi-monitor baseline fit --reason ...`."
  - "基准期数据已变动或已清除，无法按新的分群字段拆分。请运行 `psi-monitor baseline fit --reason ...`。"
config_changed:
  - "The {settings} in the config changed since baseline version {version}. Undo the change, or run `psi-monitor baseline fit --reason ...`."
  - "自基准版本 {version} 以来，配置中的{settings}已变更。请撤销修改，或运行 `psi-monitor baseline fit --reason ...`。"
setting.bins: [bins, 分箱]
setting.baseline: [baseline, 基准期]
setting.cutoff: [cut-off, 切分点]
setting.period: [period, 统计周期]
setting.timezone: [time zone, 时区]

start_after_end: ["The start {start} is after the end {end}.", "开始日期 {start} 晚于结束日期 {end}。"]
period_not_over: ["The period of {period} is not over yet. The last whole one is that of {latest}.", "{period} 这一期尚未结束，最近已结束的一期为 {latest}。"]
too_many_periods: ["{start} to {end} is more than {limit:number} periods. Split the range.", "{start} 至 {end} 超过 {limit:number} 期，请分段处理。"]
not_ready: ["The data for {period} was still not ready after {wait}. The next run catches up.", "等待 {wait} 后，{period} 的数据仍未就绪。下次运行会自动补算。"]

source_url: ["The source's url must look like postgresql://user:password@host/database.", "数据源的 url 应形如 postgresql://user:password@host/database。"]
source_host: ["The source's url names no host. Write it like hive://user@host:10000/database.", "数据源的 url 缺少主机名，应形如 hive://user@host:10000/database。"]
database_url: ["A database URL must look like postgresql://user:password@host:5432/database.", "数据库地址应形如 postgresql://user:password@host:5432/database。"]
at_in_password: ["A database URL has an @ in its password. Write it as %40.", "数据库地址的密码中含有 @，请写作 %40。"]
no_dialect: ["No SQLAlchemy dialect '{name}' is installed. Check the URL, or install it.", "未安装 SQLAlchemy 方言“{name}”。请检查地址，或先安装。"]
no_driver: ["The driver {name} is not installed. Install it.", "未安装驱动 {name}，请先安装。"]
no_extra: ["The driver {name} is not installed. Install psi-monitor with its `{extra}` extra: pip install '.[{extra}]'", "未安装驱动 {name}。请运行 `pip install '.[{extra}]'`。"]
no_database: ["There is no {engine} database {path}.", "找不到 {engine} 数据库 {path}。"]
source_timeout: ["A query passed its time limit of {seconds:number} s. Raise the source's `timeout`.", "查询超过 {seconds:number} 秒的时限。请调大数据源的 `timeout`。"]
source_unavailable: ["The source is unavailable: {detail}", "数据源不可用：{detail}"]
source_refused: ["The source refused a query: {detail}", "数据源拒绝了查询：{detail}"]
source_changing: [Rows arrived or left between two queries of one count., 计算期间数据源的数据发生了变动。]
query_writes: [Only a query that reads is sent to a source. Start it with SELECT., 只能向数据源发送只读查询，请以 SELECT 开头。]
bad_expression: ["'{expression}' is not an expression on one row's columns. Write it like `instalment / income`.", "“{expression}”不是针对单行字段的表达式，应形如 `instalment / income`。"]
no_feature: ["No row of the baseline has the feature '{name}'.{hint}", "基准期没有任何样本含有特征“{name}”。{hint}"]
no_json: ["`json` is not supported on {engine}. Select the keys as columns in a `query`.", "{engine} 不支持 `json`。请在 `query` 中把各个键展开为字段。"]
only_hints: ["On MaxCompute, each `setup` statement must be like SET name=value.", "MaxCompute 的 `setup` 语句只能形如 SET name=value。"]
no_column: ["The source has no column '{name}'.{hint}", "数据源没有字段“{name}”。{hint}"]
unreadable_dates:
  - one: "1 row has an unreadable date in {column}, such as '{cell}'. Repair it, or leave it out with the source's `where`."
    other: "{count:number} rows have an unreadable date in {column}, such as '{cell}'. Repair them, or leave them out with the source's `where`."
  - "{column} 中有 {count:number} 条样本的日期无法识别，例如“{cell}”。请修正数据，或用数据源的 `where` 将其排除。"
dates_are_months: ["The date column {column} holds months, so use `period: month` and whole months.", "日期字段 {column} 只精确到月，请设置 `period: month` 并使用整月。"]
dates_do_not_sort:
  - "The date column {column} holds values like '{cell}', which do not sort by date. Convert it in a `query`, to a date or to text like 2026-01-31."
  - "日期字段 {column} 的取值形如“{cell}”，无法按日期排序。请在 `query` 中将其转换为日期，或形如 2026-01-31 的文本。"

no_file: ["No file matches {path}. Check the path.", "找不到文件 {path}，请检查路径。"]
unreadable_file: ["Cannot read {path}: {detail}", "无法读取 {path}：{detail}"]
mixed_files: ["{path} matches typed files, such as Parquet, and {other}. Narrow the pattern.", "{path} 同时匹配到 Parquet 等带类型的文件和 {other}，请缩小匹配范围。"]
lake: ["{path} is a table of {name}, whose files cannot be read without its log. Read it through Spark or Trino.", "{path} 是 {name} 表，不能脱离其日志直接读取文件。请通过 Spark 或 Trino 读取。"]
inside_delta: ["{path} is a {name} table, and some of its files may have been replaced. Set `file` to that folder.", "{path} 是 {name} 表，其中部分文件可能已被替换。请把 `file` 设为该目录。"]
unread_format: ["{path} is in the {name} format, which `file` does not read. Save it as CSV or Parquet, or give a database as `url`.", "{path} 为 {name} 格式，`file` 无法读取。请另存为 CSV 或 Parquet；数据库请用 `url` 指定。"]
nested_json: ["{path} holds one nested JSON object, not rows. Save one object for each row, as `orient='records'` does in pandas.", "{path} 是一个嵌套的 JSON 对象，而不是多行记录。请每行保存为一个对象，例如在 pandas 中使用 `orient='records'`。"]
not_one_in_zip: ["{path} holds {count:number} files, not one. Unpack it.", "{path} 内有 {count:number} 个文件，而不是一个。请先解压。"]
unknown_encoding: ["Unknown `encoding` '{encoding}'. Try 'utf-8' or 'gb18030'.", "无法识别 `encoding` 的值“{encoding}”，可尝试 utf-8 或 gb18030。"]
unclear_encoding: ["Cannot tell the encoding of {path}. Set `encoding`, or save it as UTF-8.", "无法判断 {path} 的编码。请设置 `encoding`，或另存为 UTF-8。"]
mixed_encoding: ["{path} is not all {encoding}. Set `encoding`, or save it as UTF-8.", "{path} 并非全部为 {encoding} 编码。请设置 `encoding`，或另存为 UTF-8。"]
unclear_delimiter:
  - "{path} seems to have spaces or another sign between its columns. Set `delimiter` to it, or to ',' if it has one column."
  - "{path} 似乎以空格或其他符号分隔各列。请将 `delimiter` 设为该符号；若只有一列，则设为“,”。"
long_delimiter: ["`delimiter` must be one character, not '{delimiter}'.", "`delimiter` 只能是一个字符，不能是“{delimiter}”。"]
spaced: ["{path} seems to have spaces between its columns. Set `delimiter` to ' ', or to ',' if it has one column.", "{path} 似乎以空格分隔各列。请将 `delimiter` 设为空格；若只有一列，则设为“,”。"]
no_header: ["{path} has no header. Put a row of column names above the data.", "{path} 没有表头。请在数据上方加一行字段名。"]
repeated_columns: ["{path} has duplicate column names: {names}. Rename or remove one.", "{path} 有重名字段：{names}。请改名或删除其一。"]
wrong_width:
  - "{path}, line {line}: {cells} cells, but the header has {width}. Correct or remove the line, or set `delimiter`."
  - "{path} 第 {line} 行有 {cells} 列，而表头有 {width} 列。请修正或删除该行，或设置 `delimiter`。"
bad_quotes: ["{path}, line {line}: {detail}. Check its quotes, or set `delimiter`.", "{path} 第 {line} 行无法解析（{detail}）。请检查引号，或设置 `delimiter`。"]
which_sheet: ["{path} has the sheets {names}. Set `sheet` to one.", "{path} 有工作表 {names}，请用 `sheet` 指定其一。"]
row_of_totals: ["{path} ends with a row of totals. Remove that row.", "{path} 的末行是合计行，请将其删除。"]
unclear_decimal:
  - "{path}, column '{column}': '{cell}' may have a decimal mark or a thousands separator. Set `decimal` to '.' or ','."
  - "{path} 的字段“{column}”：无法判断“{cell}”中的符号是小数点还是千位分隔符。请将 `decimal` 设为“.”或“,”。"
bad_date:
  - "{path}, column '{column}': '{cell}' is not a readable date (rows affected: {count:number}). Correct them, or set `date_format`, such as '%d/%m/%Y'."
  - "{path} 的字段“{column}”：“{cell}”不是可识别的日期（共 {count:number} 条）。请修正数据，或设置 `date_format`，例如 `%d/%m/%Y`。"
unclear_date:
  - "{path}, column '{column}': '{cell}' may have the day or the month first. Set `date_format`, such as '%d/%m/%Y'."
  - "{path} 的字段“{column}”：无法判断“{cell}”是日在前还是月在前。请设置 `date_format`，例如 `%d/%m/%Y`。"

history_unusable: ["The history database cannot be used: {detail}", "历史库不可用：{detail}"]
history_lost: [The connection to the history database was lost., 与历史库的连接已断开。]
history_locked: ["Another run has held the lock on {name} for hours. Stop it, then run again.", "另一任务已占用锁“{name}”数小时。请先将其停止，再重新运行。"]
history_newer:
  - "The history was written by a newer psi-monitor (format {found}; this one reads up to {known}). Upgrade psi-monitor. Nothing was changed."
  - "历史库由更新版本的 psi-monitor 写入（格式 {found}，当前版本最高支持 {known}）。请升级 psi-monitor；历史库未作改动。"
