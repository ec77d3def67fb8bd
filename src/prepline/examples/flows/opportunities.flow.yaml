# Try it: lower "minimum_amount", or look at the rows that leave by large.excluded.
prepline: 1
name: Large opportunities
description: Opportunities above an amount for a chosen fiscal year, largest first. The data is generated.
variables:
  minimum_amount:
    type: number
    default: 100000
    label: Amount above
  fiscal_year:
    type: number
    default: 2026
    label: Fiscal year
    description: From 2024 to 2027. Fiscal year 2026 runs from July 2025 to June 2026.
nodes:
  opportunities:
    type: source
    label: Opportunities
    path: generated-data/opportunities.csv
  # A fiscal year starts on 1 July, and is named for the year in which it ends.
  with_year:
    type: formula
    label: Add the fiscal year
    input: opportunities
    columns:
      FiscalYear: year(CloseDate + INTERVAL 6 MONTH)
  large:
    type: filter
    label: Large, in the year
    input: with_year
    conditions:
      - {column: Amount, operator: greater_than, variable: minimum_amount}
      - {column: FiscalYear, operator: equals, variable: fiscal_year}
  largest_first:
    type: sort
    label: Largest first
    input: large
    by:
      - {column: Amount, descending: true}
  result:
    type: output
    label: Save the list
    input: largest_first
    path: out/opportunities FY${fiscal_year}.csv
layout:
  opportunities: [0, 0]
  with_year: [224, 0]
  large: [448, 0]
  largest_first: [672, 0]
  result: [896, 0]
