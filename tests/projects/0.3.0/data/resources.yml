nlu:
- synonym: Brezel
  examples:
  - Brezn
- synonym: München
  examples:
  - Minga
- lookup: city
  examples:
  - Bad Tölz
