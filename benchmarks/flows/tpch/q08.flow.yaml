prepline: 1
name: TPC-H 8, national market share
variables:
  start: {type: date, default: 1995-01-01}
  nation: {type: text, default: BRAZIL}
  region: {type: text, default: AMERICA}
nodes:
  part: {type: source, path: part.parquet}
  supplier: {type: source, path: supplier.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  orders: {type: source, path: orders.parquet}
  customer: {type: source, path: customer.parquet}
  nation: {type: source, path: nation.parquet}
  region: {type: source, path: region.parquet}
  in_period:
    type: filter
    input: orders
    where: o_orderdate >= $start AND o_orderdate < $start + INTERVAL 2 YEAR
  steel:
    type: filter
    input: part
    conditions:
      - {column: p_type, operator: equals, value: ECONOMY ANODIZED STEEL}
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
    left: in_period
    right: its_customers
    keys: [{left: o_custkey, right: c_custkey}]
  steel_lines:
    type: join
    left: lineitem
    right: steel
    keys: [{left: l_partkey, right: p_partkey}]
  market:
    type: join
    left: steel_lines
    right: their_orders
    keys: [{left: l_orderkey, right: o_orderkey}]
  placed_suppliers:
    type: join
    left: supplier
    right: nation
    keys: [{left: s_nationkey, right: n_nationkey}]
  sellers:
    type: select
    input: placed_suppliers
    columns: [s_suppkey, n_name]
    rename: {n_name: supp_nation}
  with_seller:
    type: join
    left: market
    right: sellers
    keys: [{left: l_suppkey, right: s_suppkey}]
  priced:
    type: formula
    input: with_seller
    columns:
      o_year: year(o_orderdate)
      volume: l_extendedprice * (1 - l_discount)
      own_volume: if(supp_nation = $nation, volume, 0)
  totals:
    type: aggregate
    input: priced
    group_by: [o_year]
    measures:
      - {name: own, function: sum, column: own_volume}
      - {name: everyone, function: sum, column: volume}
  share:
    type: formula
    input: totals
    columns:
      mkt_share: own / everyone
  shown:
    type: select
    input: share
    columns: [o_year, mkt_share]
  sorted:
    type: sort
    input: shown
    by:
      - {column: o_year}
  result: {type: output, input: sorted, path: q08.parquet}
