prepline: 1
name: TPC-H 7, volume shipping
variables:
  start: {type: date, default: 1995-01-01}
  nations: {type: text, default: "FRANCE, GERMANY"}
nodes:
  supplier: {type: source, path: supplier.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  orders: {type: source, path: orders.parquet}
  customer: {type: source, path: customer.parquet}
  nation: {type: source, path: nation.parquet}
  in_period:
    type: filter
    input: lineitem
    where: l_shipdate >= $start AND l_shipdate < $start + INTERVAL 2 YEAR
  the_nations:
    type: filter
    input: nation
    conditions:
      - {column: n_name, operator: in, variable: nations}
  suppliers_there:
    type: join
    left: supplier
    right: the_nations
    keys: [{left: s_nationkey, right: n_nationkey}]
  sellers:
    type: select
    input: suppliers_there
    columns: [s_suppkey, n_name]
    rename: {n_name: supp_nation}
  customers_there:
    type: join
    left: customer
    right: the_nations
    keys: [{left: c_nationkey, right: n_nationkey}]
  buyers:
    type: select
    input: customers_there
    columns: [c_custkey, n_name]
    rename: {n_name: cust_nation}
  sold:
    type: join
    left: in_period
    right: sellers
    keys: [{left: l_suppkey, right: s_suppkey}]
  with_order:
    type: join
    left: sold
    right: orders
    keys: [{left: l_orderkey, right: o_orderkey}]
  bought:
    type: join
    left: with_order
    right: buyers
    keys: [{left: o_custkey, right: c_custkey}]
  abroad:
    type: filter
    input: bought
    where: supp_nation <> cust_nation
  priced:
    type: formula
    input: abroad
    columns:
      l_year: year(l_shipdate)
      volume: l_extendedprice * (1 - l_discount)
  totals:
    type: aggregate
    input: priced
    group_by: [supp_nation, cust_nation, l_year]
    measures:
      - {name: revenue, function: sum, column: volume}
  sorted:
    type: sort
    input: totals
    by:
      - {column: supp_nation}
      - {column: cust_nation}
      - {column: l_year}
  result: {type: output, input: sorted, path: q07.parquet}
