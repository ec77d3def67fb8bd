prepline: 1
name: TPC-H 22, global sales opportunity
variables:
  codes: {type: text, default: "13, 31, 23, 29, 30, 18, 17"}
nodes:
  customer: {type: source, path: customer.parquet}
  orders: {type: source, path: orders.parquet}
  coded:
    type: formula
    input: customer
    columns:
      cntrycode: left(c_phone, 2)
  in_countries:
    type: filter
    input: coded
    conditions:
      - {column: cntrycode, operator: in, variable: codes}
  in_credit:
    type: filter
    input: in_countries
    conditions:
      - {column: c_acctbal, operator: greater_than, value: 0}
  usual:
    type: aggregate
    input: in_credit
    measures:
      - {name: usual_balance, function: avg, column: c_acctbal}
  with_usual:
    type: join
    left: in_countries
    right: usual
    how: cross
  wealthy:
    type: filter
    input: with_usual
    where: c_acctbal > usual_balance
  idle:
    type: join
    left: wealthy
    right: orders
    how: anti
    keys: [{left: c_custkey, right: o_custkey}]
  totals:
    type: aggregate
    input: idle
    group_by: [cntrycode]
    measures:
      - {name: numcust, function: count}
      - {name: totacctbal, function: sum, column: c_acctbal}
  sorted:
    type: sort
    input: totals
    by:
      - {column: cntrycode}
  result: {type: output, input: sorted, path: q22.parquet}
