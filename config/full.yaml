# yaml-language-server: $schema=psi.schema.json
# Most of what can be set. docs/config.md lists every key and its default.
timezone: Asia/Shanghai            # the zone of period boundaries and schedules
language: zh                       # for alerts, explanations, the report and the workbook
history: ${HISTORY_URL:-sqlite:///psi-history.db}
report: {folder: report, url: "https://intranet.example.com/psi/"}
heartbeat: ${HEARTBEAT_URL}        # fetched after each run in which nothing failed

monitors:
  - name: loans
    source:
      url: ${WAREHOUSE_URL}
      table: risk.applications     # or  query: SELECT ...
      where: is_test = 0
      timeout: 10m
    date_column: dt
    period: day
    baseline: {start: 2026-01-01, end: 2026-03-31}   # both days included
    factors:
      age: {edges: [30, 40, 50]}
      income: {bins: 10, special: [-999]}            # -999 gets a bin of its own
      debt_ratio: {thresholds: {moderate: 0.15}}
      term: {kind: categorical}
      product: {}
    segments: [channel]
    comparisons: [previous, trailing_7]              # stored only; to alert, list them under `alerts`
    schedule: "17 8 * * *"
    lag: 6h                                          # yesterday's partition is loaded by 06:00
    ready:
      query: SELECT count(*) FROM etl.finished WHERE dt = '{end}'

  - name: small-business             # few rows a day, compared with the modelling sample
    source: {url: "${WAREHOUSE_URL}", table: risk.sme_applications}
    date_column: applied_at
    baseline:
      source: {file: train.parquet, rename: {annual_revenue: revenue}}
    factors: [revenue, years_trading]
    alerts: {comparisons: [window_7], after: 2}

models:
  - name: a-card
    monitor: loans
    score: score
    cutoff: 600
    owner: credit-policy
    factors: [age, income, debt_ratio]
    points:
      age: {"<30": -10, "30-40": 0, "40-50": 6, ">=50": 9, "(missing)": 0}

channels:
  risk-team: {type: dingtalk, url: "${DING_URL}", secret: "${DING_SECRET}", mentions: {severe: [all]}}
  hook: {type: webhook, url: "${HOOK_URL}"}          # no route names it, so it gets everything
  mail: {type: email, host: smtp.example.com, port: 587, security: starttls, language: en,
         username: psi, password: "${SMTP_PASSWORD}", sender: psi@example.com, to: [risk@example.com]}

routes:
  - {channels: [risk-team], owners: [credit-policy]}
  - {channels: [mail], severity: severe}
