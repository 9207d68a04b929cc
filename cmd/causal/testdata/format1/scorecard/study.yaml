data: data.csv
design: experiment
treatment: page
control: current
outcome: [spend, visits]
goals: [spend]
guardrails: {visits: 20%}
sequential: {planned_rows: 600}
