"""How strongly a column's name suggests a role. The column's values have the last word."""

import re
from typing import NamedTuple

from pipelines.readers.config import simplify

HINTED, USUAL = 1.0, 2.0


class Naming(NamedTuple):
    usual: str
    """Whole names, likeliest first."""
    hints: str = ""
    """A regular expression for the start of a word of other names, in several languages."""
    against: str = ""
    """Likewise, for words that rule a name out."""


_PRODUCT = Naming(
    "product_id product_ids sku variant_sku lineitem_sku item_id stock_code article_id "
    "product_code item_code item_number variant_id asin upc ean barcode "
    "product products item items",
    r"sku|prod|item|arti|artí|art\b|isbn|gtin|ean|upc|plu\b|style|ref|réf",
    "name|title|desc|type|categ|group|price|quant|qty|line|parent|count",
)
_TITLE = Naming(
    "title product_name product_title item_name lineitem_name name description",
    "title|titel|titre|titol|titul|títul|name|nom|naam|bezeichnung|libell|d[eé]signation|label|desc",
    "customer|user|client|billing|shipping|first|last|store|shop|file|seo|colou?r|type|group|categ"
    "|depart|section|brand|vendor|supplier|event|option|aisle|class",
)
_PRICE = Naming(
    "price unit_price item_price variant_price lineitem_price regular_price list_price",
    r"\w*pr(ice|eis|ijs)|prix|precio|prezzo|preço|preco|pvp|rrp|msrp",
    "cost|compare|total|gesamt|purchase|wholesale|shipping|point",
)
_CATEGORY = Naming(
    "category department product_category category_name category_id",
    r"[ck]at[eé]g|dep(ar)?t|\w*grup|group|division|section|rayon|abteilung|collection|famil",
    "sub|colou?r|size|customer|tax",
)
_TYPE = Naming(
    "product_type item_type type aisle",
    r"\w*t[yi]p|kind|class|\w+art\b|soort|aisle|commodity",
    "event|order|payment|customer|tax|unit|size|post|shipping|transaction",
)
_BRAND = Naming(
    "brand brand_name vendor manufacturer",
    "brand|marke|marque|marca|merk|hersteller|manufact|maker|vendor|fabrica|publisher|designer",
)
_PARENT = Naming(
    "parent_id parent_sku item_group_id handle style_id parent",
    "parent|master|style|model|vater|padre|group id",
    "colou?r|categ|year",
)
_NOT_AN_ID = "date|time|status|total|amount|line|item|type|count|name|note|qty|quant|price"
NAMINGS = {
    "events": {
        "product_id": _PRODUCT,
        "cart_id": Naming(
            "cart_id order_id basket_id transaction_id invoice_no invoice_id invoice order_number "
            "order_no receipt_id order cart basket session_id user_session",
            r"ord|cart|basket|invoice|receipt|trans|txn|ticket|bill\b|sale|bestell|auftrag"
            r"|rechnung|beleg|bon\b|commande|factur|panier|pedido",
            f"{_NOT_AN_ID}|channel|datum|pos|dow|hour|add to",
        ),
        "customer_id": Naming(
            "customer_id user_id user_pseudo_id household_id visitor_id client_id member_id "
            "customer_number customer customer_email email",
            "cust|user|client|kund|klant|member|household|buyer|shopper|visitor|account"
            "|e ?mail|loyal",
            "date|type|group|segment|city|country|state|zip|note|age|session",
        ),
        "event_time": Naming(
            "event_time event_timestamp timestamp created_at ordered_at order_date invoice_date "
            "transaction_timestamp transaction_date purchase_date datetime date time",
            r"\w*dat|time|ts\b|dt\b|day|when|fecha|zeit|created|placed|ordered|purchased",
            "ship|deliver|liefer|birth|update|modif|expir|due|signup|regist|cancel|refund|return",
        ),
        "time_of_day": Naming("time order_time transaction_time", r"time|\w*zeit|heure|hora|ora"),
        "position": Naming("position add_to_cart_order cart_position"),
        "event_type": Naming("event_type event_name event action", "event|action|behavio"),
        "quantity": Naming(
            "quantity qty lineitem_quantity units",
            "quant|qty|qt[eé]|units|menge|anzahl|cantidad|aantal|pieces|pcs",
            "refund|return|stock|total|ship",
        ),
        "price": _PRICE,
        "line_total": Naming("line_total sales_value"),
        "title": _TITLE._replace(usual=_TITLE.usual.replace(" name ", " ")),
        "category": _CATEGORY,
        "product_type": _TYPE._replace(usual="product_type item_type", hints=""),
        "brand": _BRAND,
    },
    "catalog": {
        "product_id": _PRODUCT._replace(usual=f"{_PRODUCT.usual} id"),
        "title": _TITLE,
        "price": _PRICE,
        "available": Naming(
            "available is_available in_stock availability active is_active",
            "avail|activ|aktiv|enabled|publish|status|visible|dispon|verfügbar|lieferbar",
            "date|tax|not|un",
        ),
        "stock": Naming(
            "stock stock_quantity inventory inventory_quantity quantity qty",
            r"stock|inventory|on hand|\w*bestand|lager|voorraad|existencias|giacenza",
            r"out|low|min|max|manage|alert|code|policy|track|id\b|order",
        ),
        "discontinued": Naming(
            "discontinued", "discontinued|sold ?out|out of stock|archived|deleted"
        ),
        "image_url": Naming(
            "image_url image image_link image_src", "im[ag]|photo|foto|pic|bild|thumb"
        ),
        "url": Naming("url link product_url permalink", "url|link", "im[ag]|photo|pic|thumb|video"),
        "parent_id": _PARENT,
        "brand": _BRAND,
        "product_type": _TYPE,
        "category": _CATEGORY,
        "subcategory": Naming(
            "subcategory subdepartment", "sub ?(cat|dep|group)|unterkat|sous cat"
        ),
    },
}


def usual_names(table: str) -> list[str]:
    return [name for naming in NAMINGS[table].values() for name in naming.usual.split()]


def suggestion(table: str, role: str, column: str) -> float:
    """USUAL or a little more for a usual name, HINTED for a telling word, and otherwise 0."""
    naming, leaf = NAMINGS[table][role], column.rpartition(".")[2]
    for rank, name in enumerate(naming.usual.split()):
        if simplify(name) in (simplify(column), simplify(leaf)):
            return USUAL + 0.5 / (1 + rank + column.count("."))
    return HINTED if has_word(column, naming.hints) and not is_ruled_out(table, role, column) else 0


def is_ruled_out(table: str, role: str, column: str) -> bool:
    return has_word(column, NAMINGS[table][role].against)


def has_word(column: str, starts: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", column).lower()
    return bool(starts and re.search(rf"\b(?:{starts})", words))
