prepline: 1
name: TPC-H 5, local supplier volume
variables:
  start: {type: date, default: 1994-01-01}
  region: {type: text, default: ASIA}
nodes:
  customer: {type: source, path: customer.parquet}
  orders: {type: source, path: orders.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  supplier: {type: source, path: supplier.parquet}
  nation: {type: source, path: nation.parquet}
  region: {type: source, path: region.parquet}
  in_year:
    type: filter
    input: orders
    where: o_orderdate >= $start AND o_orderdate < $start + INTERVAL 1 YEAR
  the_region:
    type: filter
    input: region
    conditions:
      - {column: r_name, operator: equals, variable: region}
  its_nations:
    type: join
    left: nation
    right: the_region
    keys: [{left: n_regionkey, right: r_regionkey}]
  its_customers:
    type: join
    left: customer
    right: its_nations
    keys: [{left: c_nationkey, right: n_nationkey}]
  their_orders:
    type: join
    left: in_year
    right: its_customers
    keys: [{left: o_custkey, right: c_custkey}]
  their_lines:
    type: join
    left: lineitem
    right: their_orders
    keys: [{left: l_orderkey, right: o_orderkey}]
  local_lines:
    type: join
    left: their_lines
    right: supplier
    keys: [{left: l_suppkey, right: s_suppkey}, {left: c_nationkey, right: s_nationkey}]
  priced:
    type: formula
    input: local_lines
    columns:
      net: l_extendedprice * (1 - l_discount)
  totals:
    type: aggregate
    input: priced
    group_by: [n_name]
    measures:
      - {name: revenue, function: sum, column: net}
  sorted:
    type: sort
    input: totals
    by:
      - {column: revenue, descending: true}
  result: {type: output, input: sorted, path: q05.parquet}
