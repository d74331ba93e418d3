version: "3.1"
nlu:
- intent: order_food
  examples: |
    - Bestell [Käsespätzle](dish) nach [Köln](city)
    - Eine [Brezn]{"entity": "dish", "value": "Brezel"}, bitte
- intent: smalltalk/greet
  examples:
  - text: Grüß dich
- intent: no
  examples: |
    - nö
- synonym: München
  examples: |
    - Minga
- lookup: city
  examples: |
    - Bad Tölz
- regex: zip
  examples: |
    - \d{5}
