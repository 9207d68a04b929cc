# The oil wildcatter problem (Raiffa, 1968).
title: Test the ground before drilling?
chance:
  oil:
    states: [dry, wet, soaking]
    table: [0.5, 0.3, 0.2]
  sounding:
    states: [diffuse, open, closed, none]
    given: [test, oil]
    table:
      no: [0, 0, 0, 1]
      yes:
        dry: [0.6, 0.3, 0.1, 0]
        wet: [0.3, 0.4, 0.3, 0]
        soaking: [0.1, 0.4, 0.5, 0]
decisions:
  test:
    options: [no, yes]
  drill:
    options: [no, yes]
    knows: [sounding]
utilities:
  fee:
    given: [test]
    table: {no: 0, yes: -10}
  profit:
    given: [drill, oil]
    table:
      no: 0
      yes: {dry: -70, wet: 50, soaking: 200}
