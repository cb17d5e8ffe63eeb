"""What the sample store sells, and the truths planted in its carts. All brands are made up."""

BRANDS = {
    "kitchen": ("Hearthwell", "Copperlane", "Maribel"),
    "electronics": ("Voltaro", "Lumetta", "Nordwave"),
    "home": ("Linden Row", "Oakhollow", "Casabrio"),
    "baby": ("Little Fern", "Tumblewick", "Nestling"),
    "outdoors": ("Pinecrest", "Trailwright", "Bluefell"),
    "pets": ("Waggleby", "Purrwell", "Fetchley"),
}

# fmt: off
USUAL_PRICES = {
    "kitchen": {
        "stand mixer": 320, "dough hook": 22, "pasta roller": 95, "flex edge beater": 28,
        "mixer bowl": 45, "espresso machine": 380, "coffee grinder": 85, "milk pitcher": 16,
        "coffee tamper": 19, "descaler": 11, "chef knife": 70, "cutting board": 30,
        "knife sharpener": 24, "blade guard": 8, "honing steel": 26, "dish towel": 9,
        "toaster": 45, "colander": 15, "measuring cups": 12, "food container": 14,
    },
    "electronics": {
        "television": 520, "hdmi cable": 11, "soundbar": 160, "streaming stick": 40,
        "surge protector": 22, "camera": 640, "memory card": 21, "camera bag": 42, "tripod": 55,
        "camera battery": 38, "laptop": 820, "laptop sleeve": 25, "wireless mouse": 28,
        "usb hub": 33, "laptop stand": 36, "aa batteries": 8, "earbuds": 50, "smart plug": 15,
    },
    "home": {
        "duvet": 110, "duvet cover": 55, "pillow": 30, "pillowcase": 14, "fitted sheet": 28,
        "curtains": 48, "curtain rod": 26, "curtain rings": 8, "tieback": 10, "sheer panel": 18,
        "tv wall mount": 45, "scented candle": 12, "picture frame": 15, "doormat": 20,
        "wall clock": 27,
    },
    "baby": {
        "car seat": 210, "seat protector": 24, "back seat mirror": 16, "window shade": 11,
        "strap covers": 9, "crib": 260, "crib mattress": 110, "crib sheet": 17, "crib mobile": 34,
        "mattress pad": 22, "baby wipes": 6, "bodysuit": 12, "baby socks": 7, "teether": 8,
    },
    "outdoors": {
        "tent": 190, "tent footprint": 35, "tent stakes": 12, "sleeping bag": 80, "lantern": 25,
        "bicycle": 450, "helmet": 48, "bike lock": 32, "bike light": 21, "bike pump": 27,
        "water bottle": 16, "picnic blanket": 29, "binoculars": 65, "folding chair": 38,
    },
    "pets": {
        "aquarium": 120, "aquarium filter": 32, "aquarium heater": 24, "gravel": 10, "fish net": 5,
        "litter box": 35, "cat litter": 15, "litter scoop": 6, "litter mat": 17, "box liners": 8,
        "dog treats": 7, "chew toy": 10, "pet brush": 13, "bird seed": 9,
    },
}
"""The product types of each category, with their usual price."""

ACCESSORIES = {
    "stand mixer": ("dough hook", "flex edge beater", "mixer bowl", "pasta roller"),
    "espresso machine": ("coffee grinder", "milk pitcher", "coffee tamper", "descaler"),
    "chef knife": ("cutting board", "knife sharpener", "blade guard", "honing steel"),
    "television": ("tv wall mount", "hdmi cable", "soundbar", "streaming stick"),
    "camera": ("memory card", "camera bag", "camera battery", "tripod", "picture frame"),
    "laptop": ("laptop sleeve", "wireless mouse", "usb hub", "laptop stand"),
    "duvet": ("duvet cover", "pillow", "pillowcase", "fitted sheet"),
    "curtains": ("curtain rod", "curtain rings", "tieback", "sheer panel"),
    "car seat": ("seat protector", "back seat mirror", "window shade", "strap covers"),
    "crib": ("crib mattress", "crib sheet", "mattress pad", "crib mobile"),
    "tent": ("tent footprint", "sleeping bag", "tent stakes", "lantern", "food container"),
    "bicycle": ("helmet", "bike lock", "bike light", "bike pump"),
    "aquarium": ("aquarium filter", "aquarium heater", "surge protector", "gravel"),
    "litter box": ("cat litter", "litter scoop", "litter mat", "box liners"),
}
"""Driver type -> the types that customers add after it, likeliest first. A television, a camera, a
tent and an aquarium each have one in another category."""

BEST_SELLERS = (
    "dish towel", "aa batteries", "scented candle", "baby wipes", "water bottle", "dog treats",
)
"""Types that turn up in any cart, whatever else is in it."""

IN_COLOURS = (
    "stand mixer", "mixer bowl", "toaster", "dish towel", "laptop sleeve", "earbuds", "duvet cover",
    "pillowcase", "curtains", "bodysuit", "helmet", "water bottle",
)
"""Types whose main models come in several colours, under one parent_id."""
# fmt: on

NEVER_SOLD = {"stand mixer": "KITCHEN-NEW", "television": "ELECTRONICS-NEW", "tent": "OUTDOORS-NEW"}
"""Driver type -> the id of a new product of that type, which is in no event."""

UNAVAILABLE = {
    "dough hook": "KITCHEN-GONE",
    "hdmi cable": "ELECTRONICS-GONE",
    "pillow": "HOME-GONE",
}
"""Accessory type -> the id of a product of that type that sold well and is now unavailable."""
