data: data.csv
title: Does the advert raise spending?
design: frontdoor
treatment: advert
mediator: visited
outcome: spending
graph: |
  dag {
    intent [latent]
    advert <- intent -> spending
    advert -> visited -> spending
    member -> {advert visited spending}
  }
learners: linear
