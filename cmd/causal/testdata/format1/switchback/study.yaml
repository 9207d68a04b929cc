data: data.csv
design: experiment
treatment: pricing
control: current
outcome: wait
switchback: {period: window, unit: city, time: minute, washout: 10}
