# Try it: group "monthly" by Industry or Product in place of Region.
prepline: 1
name: Monthly revenue
description: Revenue from won opportunities, rolled up by month and region. The data is generated.
variables:
  since:
    type: date
    default: 2025-01-01
    label: Closed on or after
nodes:
  opportunities:
    type: source
    label: Opportunities
    path: generated-data/opportunities.csv
  accounts:
    type: source
    label: Accounts
    path: generated-data/accounts.csv
  won:
    type: filter
    label: Won deals
    input: opportunities
    conditions:
      - {column: Stage, operator: equals, value: Closed Won}
      - {column: CloseDate, operator: greater_or_equal, variable: since}
  with_month:
    type: formula
    label: Add the month
    input: won
    columns:
      Month: CAST(date_trunc('month', CloseDate) AS DATE)
  # An account listed twice would double its revenue, so "expect" stops the run instead.
  with_account:
    type: join
    label: Add the account
    left: with_month
    right: accounts
    how: left
    keys:
      - {left: AccountId, right: Id}
    expect: many_to_one
  monthly:
    type: aggregate
    label: By month and region
    input: with_account
    group_by: [Month, Region]
    measures:
      - {name: Revenue, function: sum, column: Amount}
      - {name: Deals, function: count}
      - {name: LargestDeal, function: max, column: Amount}
  in_order:
    type: sort
    label: Oldest first
    input: monthly
    by:
      - {column: Month}
      - {column: Region}
  result:
    type: output
    label: Save the roll-up
    input: in_order
    path: out/monthly revenue.csv
layout:
  opportunities: [0, 0]
  accounts: [448, 120]
  won: [224, 0]
  with_month: [448, 0]
  with_account: [672, 60]
  monthly: [896, 60]
  in_order: [1120, 60]
  result: [1344, 60]
