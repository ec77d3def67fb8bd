"""The 22 TPC-H queries with Polars' lazy API."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from pathlib import Path

import polars as pl
from polars import col

from benchmarks.harness import TABLES

# Polars rounds a product to the places of its factors, so one of them is given more first.
NET = col("l_extendedprice").cast(pl.Decimal(38, 4)) * (1 - col("l_discount"))


class Data:
    def __init__(self, folder: Path, fraction: Decimal) -> None:
        scans = (pl.scan_parquet(folder / f"{name}.parquet", glob=False) for name in TABLES)
        self.customer, self.lineitem, self.nation, self.orders, *others = scans
        self.part, self.partsupp, self.region, self.supplier = others
        self.fraction = fraction

    def nations_in(self, region: str) -> pl.LazyFrame:
        return join(self.nation, self.region.filter(r_name=region), "n_regionkey", "r_regionkey")

    def suppliers_in(self, nations: pl.LazyFrame) -> pl.LazyFrame:
        return join(self.supplier, nations, "s_nationkey", "n_nationkey")

    def customers_in(self, nations: pl.LazyFrame) -> pl.LazyFrame:
        return join(self.customer, nations, "c_nationkey", "n_nationkey")


def join(left: pl.LazyFrame, right: pl.LazyFrame, on: str, to: str, how="inner") -> pl.LazyFrame:
    return left.join(right, left_on=on.split(), right_on=to.split(), how=how, coalesce=False)


def within(name: str, start: str, end: str) -> pl.Expr:
    return col(name).is_between(date.fromisoformat(start), date.fromisoformat(end), closed="left")


def as_float(name: str) -> pl.Expr:
    return col(name).cast(pl.Float64)


def q1(d: Data) -> pl.LazyFrame:
    return (
        d.lineitem.filter(col("l_shipdate") <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=pl.sum("l_quantity"),
            sum_base_price=pl.sum("l_extendedprice"),
            sum_disc_price=NET.sum(),
            sum_charge=(NET.cast(pl.Decimal(38, 6)) * (1 + col("l_tax"))).sum(),
            avg_qty=pl.mean("l_quantity"),
            avg_price=pl.mean("l_extendedprice"),
            avg_disc=pl.mean("l_discount"),
            count_order=pl.len(),
        )
        .sort("l_returnflag", "l_linestatus")
    )


def q2(d: Data) -> pl.LazyFrame:
    parts = d.part.filter(col("p_type").str.ends_with("BRASS"), p_size=15)
    offers = join(d.partsupp, parts, "ps_partkey", "p_partkey")
    return (
        join(offers, d.suppliers_in(d.nations_in("EUROPE")), "ps_suppkey", "s_suppkey")
        .filter(col("ps_supplycost") == pl.min("ps_supplycost").over("p_partkey"))
        .select(
            "s_acctbal",
            "s_name",
            "n_name",
            "p_partkey",
            "p_mfgr",
            "s_address",
            "s_phone",
            "s_comment",
        )
        .sort("s_acctbal", "n_name", "s_name", "p_partkey", descending=[True, False, False, False])
        .head(100)
    )


def q3(d: Data) -> pl.LazyFrame:
    day = date(1995, 3, 15)
    customers = d.customer.filter(c_mktsegment="BUILDING")
    orders = join(d.orders.filter(col("o_orderdate") < day), customers, "o_custkey", "c_custkey")
    return (
        join(d.lineitem.filter(col("l_shipdate") > day), orders, "l_orderkey", "o_orderkey")
        .group_by("l_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=NET.sum())
        .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .sort("revenue", "o_orderdate", descending=[True, False])
        .head(10)
    )


def q4(d: Data) -> pl.LazyFrame:
    orders = d.orders.filter(within("o_orderdate", "1993-07-01", "1993-10-01"))
    late = d.lineitem.filter(col("l_commitdate") < col("l_receiptdate"))
    late_orders = join(orders, late, "o_orderkey", "l_orderkey", "semi")
    return late_orders.group_by("o_orderpriority").agg(order_count=pl.len()).sort("o_orderpriority")


def q5(d: Data) -> pl.LazyFrame:
    orders = d.orders.filter(within("o_orderdate", "1994-01-01", "1995-01-01"))
    orders = join(orders, d.customers_in(d.nations_in("ASIA")), "o_custkey", "c_custkey")
    lines = join(d.lineitem, orders, "l_orderkey", "o_orderkey")
    local = join(lines, d.supplier, "l_suppkey c_nationkey", "s_suppkey s_nationkey")
    return local.group_by("n_name").agg(revenue=NET.sum()).sort("revenue", descending=True)


def q6(d: Data) -> pl.LazyFrame:
    return d.lineitem.filter(
        within("l_shipdate", "1994-01-01", "1995-01-01"),
        col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        col("l_quantity") < 24,
    ).select(revenue=(col("l_extendedprice").cast(pl.Decimal(38, 4)) * col("l_discount")).sum())


def q7(d: Data) -> pl.LazyFrame:
    nations = d.nation.filter(col("n_name").is_in(["FRANCE", "GERMANY"]))
    sellers = d.suppliers_in(nations).select("s_suppkey", supp_nation="n_name")
    buyers = d.customers_in(nations).select("c_custkey", cust_nation="n_name")
    lines = d.lineitem.filter(within("l_shipdate", "1995-01-01", "1997-01-01"))
    sold = join(lines, sellers, "l_suppkey", "s_suppkey")
    return (
        join(sold, join(d.orders, buyers, "o_custkey", "c_custkey"), "l_orderkey", "o_orderkey")
        .filter(col("supp_nation") != col("cust_nation"))
        .group_by("supp_nation", "cust_nation", l_year=col("l_shipdate").dt.year())
        .agg(revenue=NET.sum())
        .sort("supp_nation", "cust_nation", "l_year")
    )


def q8(d: Data) -> pl.LazyFrame:
    orders = d.orders.filter(within("o_orderdate", "1995-01-01", "1997-01-01"))
    orders = join(orders, d.customers_in(d.nations_in("AMERICA")), "o_custkey", "c_custkey")
    steel = d.part.filter(p_type="ECONOMY ANODIZED STEEL")
    lines = join(d.lineitem, steel, "l_partkey", "p_partkey")
    sellers = d.suppliers_in(d.nation).select("s_suppkey", seller="n_name")
    return (
        join(join(lines, orders, "l_orderkey", "o_orderkey"), sellers, "l_suppkey", "s_suppkey")
        .group_by(o_year=col("o_orderdate").dt.year())
        .agg(own=NET.filter(seller="BRAZIL").sum(), everyone=NET.sum())
        .select("o_year", mkt_share=as_float("own") / as_float("everyone"))
        .sort("o_year")
    )


def q9(d: Data) -> pl.LazyFrame:
    parts = d.part.filter(col("p_name").str.contains("green", literal=True))
    offers = join(d.partsupp, parts, "ps_partkey", "p_partkey")
    offers = join(offers, d.suppliers_in(d.nation), "ps_suppkey", "s_suppkey")
    lines = join(d.lineitem, offers, "l_partkey l_suppkey", "ps_partkey ps_suppkey")
    return (
        join(lines, d.orders, "l_orderkey", "o_orderkey")
        .group_by("n_name", o_year=col("o_orderdate").dt.year())
        .agg(sum_profit=(NET - col("ps_supplycost") * col("l_quantity")).sum())
        .sort("n_name", "o_year", descending=[False, True])
    )


def q10(d: Data) -> pl.LazyFrame:
    orders = d.orders.filter(within("o_orderdate", "1993-10-01", "1994-01-01"))
    lines = join(d.lineitem.filter(l_returnflag="R"), orders, "l_orderkey", "o_orderkey")
    details = ("c_acctbal", "n_name", "c_address", "c_phone", "c_comment")
    return (
        join(lines, d.customers_in(d.nation), "o_custkey", "c_custkey")
        .group_by("c_custkey", "c_name", *details)
        .agg(revenue=NET.sum())
        .select("c_custkey", "c_name", "revenue", *details)
        .sort("revenue", descending=True)
        .head(20)
    )


def q11(d: Data) -> pl.LazyFrame:
    suppliers = d.suppliers_in(d.nation.filter(n_name="GERMANY"))
    return (
        join(d.partsupp, suppliers, "ps_suppkey", "s_suppkey")
        .group_by("ps_partkey")
        .agg(value=(col("ps_supplycost") * col("ps_availqty")).sum())
        .filter(col("value") > pl.sum("value") * d.fraction)
        .sort("value", "ps_partkey", descending=[True, False])
    )


def q12(d: Data) -> pl.LazyFrame:
    late = d.lineitem.filter(
        col("l_shipmode").is_in(["MAIL", "SHIP"]),
        col("l_commitdate") < col("l_receiptdate"),
        col("l_shipdate") < col("l_commitdate"),
        within("l_receiptdate", "1994-01-01", "1995-01-01"),
    )
    is_high = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        join(d.orders, late, "o_orderkey", "l_orderkey")
        .group_by("l_shipmode")
        .agg(high_line_count=is_high.sum(), low_line_count=(~is_high).sum())
        .sort("l_shipmode")
    )


def q13(d: Data) -> pl.LazyFrame:
    orders = d.orders.filter(~col("o_comment").str.contains("special.*requests"))
    return (
        join(d.customer, orders, "c_custkey", "o_custkey", "left")
        .group_by("c_custkey")
        .agg(c_count=pl.count("o_orderkey"))
        .group_by("c_count")
        .agg(custdist=pl.len())
        .sort("custdist", "c_count", descending=True)
    )


def q14(d: Data) -> pl.LazyFrame:
    lines = d.lineitem.filter(within("l_shipdate", "1995-09-01", "1995-10-01"))
    return (
        join(lines, d.part, "l_partkey", "p_partkey")
        .select(promoted=NET.filter(col("p_type").str.starts_with("PROMO")).sum(), net=NET.sum())
        .select(promo_revenue=100 * as_float("promoted") / as_float("net"))
    )


def q15(d: Data) -> pl.LazyFrame:
    best = (
        d.lineitem.filter(within("l_shipdate", "1996-01-01", "1996-04-01"))
        .group_by("l_suppkey")
        .agg(total_revenue=NET.sum())
        .filter(col("total_revenue") == pl.max("total_revenue"))
    )
    return (
        join(d.supplier, best, "s_suppkey", "l_suppkey")
        .select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue")
        .sort("s_suppkey")
    )


def q16(d: Data) -> pl.LazyFrame:
    parts = d.part.filter(
        col("p_brand") != "Brand#45",
        ~col("p_type").str.starts_with("MEDIUM POLISHED"),
        col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]),
    )
    complained_of = d.supplier.filter(col("s_comment").str.contains("Customer.*Complaints"))
    offers = join(d.partsupp, parts, "ps_partkey", "p_partkey")
    return (
        join(offers, complained_of, "ps_suppkey", "s_suppkey", "anti")
        .group_by("p_brand", "p_type", "p_size")
        .agg(supplier_cnt=pl.n_unique("ps_suppkey"))
        .sort("supplier_cnt", "p_brand", "p_type", "p_size", descending=[True, False, False, False])
    )


def q17(d: Data) -> pl.LazyFrame:
    parts = d.part.filter(p_brand="Brand#23", p_container="MED BOX")
    total = pl.when(pl.len() > 0).then(pl.sum("l_extendedprice"))  # SQL's sum of no rows is null
    return (
        join(d.lineitem, parts, "l_partkey", "p_partkey")
        .filter(as_float("l_quantity") < 0.2 * pl.mean("l_quantity").over("p_partkey"))
        .select(avg_yearly=total.cast(pl.Float64) / 7)
    )


def q18(d: Data) -> pl.LazyFrame:
    totals = d.lineitem.group_by("l_orderkey").agg(sum_quantity=pl.sum("l_quantity"))
    orders = join(d.orders, totals.filter(col("sum_quantity") > 300), "o_orderkey", "l_orderkey")
    return (
        join(d.customer, orders, "c_custkey", "o_custkey")
        .select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "sum_quantity")
        .sort("o_totalprice", "o_orderdate", descending=[True, False])
        .head(100)
    )


def q19(d: Data) -> pl.LazyFrame:
    def is_of(brand: int, size: int, quantity: int, prefix: str, packs: str) -> pl.Expr:
        return (
            (col("p_brand") == f"Brand#{brand}")
            & col("p_size").is_between(1, size)
            & col("l_quantity").is_between(quantity, quantity + 10)
            & col("p_container").is_in([f"{prefix} {pack}" for pack in packs.split()])
        )

    lines = d.lineitem.filter(
        col("l_shipmode").is_in(["AIR", "AIR REG"]), l_shipinstruct="DELIVER IN PERSON"
    )
    wanted = (
        is_of(12, 5, 1, "SM", "CASE BOX PACK PKG")
        | is_of(23, 10, 10, "MED", "BAG BOX PKG PACK")
        | is_of(34, 15, 20, "LG", "CASE BOX PACK PKG")
    )
    return join(lines, d.part, "l_partkey", "p_partkey").filter(wanted).select(revenue=NET.sum())


def q20(d: Data) -> pl.LazyFrame:
    lines = d.lineitem.filter(within("l_shipdate", "1994-01-01", "1995-01-01"))
    parts = d.part.filter(col("p_name").str.starts_with("forest"))
    lines = join(lines, parts, "l_partkey", "p_partkey", "semi")
    shipped = lines.group_by("l_partkey", "l_suppkey").agg(quantity=pl.sum("l_quantity"))
    stock = join(d.partsupp, shipped, "ps_partkey ps_suppkey", "l_partkey l_suppkey")
    excess = stock.filter(2 * col("ps_availqty") > col("quantity"))
    suppliers = d.suppliers_in(d.nation.filter(n_name="CANADA"))
    overstocked = join(suppliers, excess, "s_suppkey", "ps_suppkey", "semi")
    return overstocked.select("s_name", "s_address").sort("s_name")


def q21(d: Data) -> pl.LazyFrame:
    is_late = col("l_receiptdate") > col("l_commitdate")
    suppliers = d.suppliers_in(d.nation.filter(n_name="SAUDI ARABIA"))
    theirs = join(d.lineitem.filter(is_late), suppliers, "l_suppkey", "s_suppkey")
    theirs = join(theirs, d.orders.filter(o_orderstatus="F"), "l_orderkey", "o_orderkey")
    late_alone = (
        d.lineitem.join(theirs, on="l_orderkey", how="semi")
        .group_by("l_orderkey")
        .agg(everyone=pl.n_unique("l_suppkey"), late=col("l_suppkey").filter(is_late).n_unique())
        .filter(col("everyone") > 1, late=1)
    )
    return (
        theirs.join(late_alone, on="l_orderkey", how="semi")
        .group_by("s_name")
        .agg(numwait=pl.len())
        .sort("numwait", "s_name", descending=[True, False])
        .head(100)
    )


def q22(d: Data) -> pl.LazyFrame:
    usual = col("c_acctbal").filter(col("c_acctbal") > 0).mean()
    wealthy = (
        d.customer.with_columns(cntrycode=col("c_phone").str.slice(0, 2))
        .filter(col("cntrycode").is_in(["13", "31", "23", "29", "30", "18", "17"]))
        .filter(as_float("c_acctbal") > usual)
    )
    return (
        join(wealthy, d.orders, "c_custkey", "o_custkey", "anti")
        .group_by("cntrycode")
        .agg(numcust=pl.len(), totacctbal=pl.sum("c_acctbal"))
        .sort("cntrycode")
    )


QUERIES: dict[int, Callable[[Data], pl.LazyFrame]] = {n: globals()[f"q{n}"] for n in range(1, 23)}
