"""The built-in English words for each kind of restricted goods.

Each list holds regular expressions for lower-case text, parted by commas. One matches whole
words, with or without a plural ending, and its spaces match any punctuation.
"""

from typing import NamedTuple


class Words(NamedTuple):
    shelves: str
    """Mark the kind in a category, subcategory or type."""
    names: str
    """Mark it there, and anywhere in a title."""
    nouns: str
    """Are also flavours, scents or colours. They mark it on a shelf, or as the noun of a title."""
    exceptions: str
    """Show that a product only borrows the word."""


_BORROWERS = """
    candle, fragrance, perfume, cologne, parfum, toilette, scent(ed)?, soap, shampoo, body wash,
    lipstick, lip (gloss|color|colour|liner|shimmer), nail (polish|color|colour), hair colou?r,
    makeup, cosmetic, beauty, apparel, clothing, fashion, dress, (t |sweat)?shirt, tee, blouse,
    skirt, pant, trouser, jean, legging, jacket, blazer, coat, sweater, jumper, cardigan, hoodie,
    scarf, sock, shoe, boot, sandal, hat, handbag, belt, necklace, earring, bracelet, charm,
    cushion, rug, towel, sign, poster, sticker, magnet, mug, book, (greeting|birthday) card,
    gift wrap, decor(ation)?, ornament, costume, toy, game, key (ring|fob), keychain, doormat,
    leather, suede, satin, velvet, metallic, strap, [a-z]?phone, wallet"""

_FOODS = r"""
    vinegar( \w+){0,3}, vinaigrette, sauce, marinade, dressing, mustard, glaze, seasoning, extract,
    syrup, mousse, tomato, kombucha, mirin, cookie, biscuit, cake, fudge, truffle, cand(y|ie), gum,
    ice cream, gelato, sorbet(to)?, cheesecake, pudding, cheese, cheddar, salam[ei], sausage,
    brat(wurst)?, ham, bacon, jerky, chicken, beef, pork,
    steak, salmon, herring, cod, shrimp, seafood, meat, batter(ed)?, bread, bakery, pasta, bean,
    chip, pretzel, snack, nut, jam, jelly, olive, pickle\w*, grapes, mango, pear, produce, yeast"""

BUILT_IN = {
    "tobacco": Words(
        shelves="cig, smoking (accessor(y|ie)|suppl(y|ie)), vaping",
        names="""
            cigarette, cigarillo, e cig, vape, e liquid, e juice, snus, hookah, shisha,
            nicotine pouch, rolling paper, (chewing|pipe|rolling|smoking) tobacco""",
        nouns="tobacco, cigar, snuff",
        exceptions=f"""{_BORROWERS}, cessation, (stop|quit) smoking, charcoal,
            (candy|chocolate) cigar(ette)?, cigarette lighter (adapter|socket|plug), charger""",
    ),
    "alcohol": Words(
        shelves="alcohol(ic)?, spirit, liquor, beerale, bws",
        names=r"""
            abv, \d+ proof, alc vol, hard (apple )?(cider|seltzer|lemonade), malt (liquor|beverage),
            alcoholic (drink|beverage), cabernet, sauvignon, pinot, chardonnay,
            riesling, zinfandel, malbec, shiraz, syrah, moscato, chianti, rioja, tempranillo,
            prosecco, pale ale, lager, pilsner, hefeweizen, liqueur, schnapps, vermouth,
            single malt, (scotch|bourbon|irish|rye|canadian|tennessee|blended) whiske?y,
            dry gin, (blanco|reposado|a[nñ]ejo) tequila, tequila (blanco|reposado|a[nñ]ejo)""",
        nouns="""
            beer, ale, ipa, stout, wine, merlot, champagne, brut, sherry, sake, soju, vodka, gin,
            rum, tequila, mezcal, whiske?y, bourbon, brandy, cognac, absinthe""",
        exceptions=rf"""{_BORROWERS}, {_FOODS}, (ginger|gngr|root|birch) (beer|ale),
            (cooking|rice|marsala cooking) (wine|sherry|sake), bay rum, butter rum,
            (non alco\w*|nonalcoholic|alcohol free|de ?alcoholi[sz]ed)( \w+){{0,3}},
            (rubbing|isopropyl|ethyl|denatured) alcohol, (white|mineral|surgical) spirit,
            alcohol (swab|wipe|pad|prep|ink|marker), spirit (level|wear), first aid,
            soft drink, soda, mixer, (cocktail|drink) mix, margarita salt, glasses, glassware,
            barware, flute, (wine|beer|pint|shot|whiske?y|champagne|gin) (glass|accessor(y|ie)),
            tumbler, goblet, decanter, opener, corkscrew, stopper, rack, holder, coaster, fridge,
            hot water""",
    ),
    "sexual_health": Words(
        shelves="""
            sexual, family planning, contraception, intimacy, erotic, adult (toy|novelt(y|ie))""",
        names="""
            condom, prophylactic, contraceptive, spermicid(e|al), sex toy, dildo, morning after,
            (pregnancy|ovulation) test, (personal|intimate|vaginal) (lubricant|lube|moisturizer),
            levonorgestrel, sildenafil, tadalafil, durex, astroglide, k y (jelly|liquid)""",
        nouns="vibrator",
        exceptions="concrete, book",
    ),
    "medicine": Words(
        shelves="""
            medication, pharmaceutical, pharmacy$, otc, rx, prescription, cold (and )?flu,
            cough, sinus, allergy$, pain relief, anti acid, smoking cessation, hemorrhoidal,
            yeast treatment""",
        names=r"""
            analgesic, antacid, laxative, antihistamine, decongestant, expectorant, painkiller,
            antibiotic (ointment|cream), anti ?diarrh\w+, anti ?fungal, stool softener,
            suppositor\w+, (pain|fever|acid) (reliever|reducer|relieving),
            (pain|allergy|sinus|heartburn|gas|cold|flu|migraine|itch|symptom|congestion) relief,
            motion sickness, anti gas, cold (and )?flu, melatonin, sleep(ing)? (aid|pill|tablet),
            cough (syrup|drop|suppressant), nasal spray, nicotine (gum|patch|lozenge),
            ibuprofen, acetaminophen, paracetamol, aspirin, naproxen, diclofenac, codeine,
            loratadine, cetirizine, fexofenadine, diphenhydramine, pseudoephedrine, guaifenesin,
            dextromethorphan, omeprazole, esomeprazole, ranitidine, famotidine, loperamide,
            hydrocorti[sz]one, lidocaine, benzocaine, miconazole, clotrimazole, minoxidil,
            tylenol, advil, motrin, aleve, excedrin, nurofen, benadryl, claritin, zyrtec, sudafed,
            (ny|day)quil, mucinex, robitussin, pepto, imodium, prilosec, nexium, tums,
            monistat""",
        nouns="medicine",
        exceptions=f"""{_BORROWERS}, medicine (ball|cabinet|dropper|dispenser|spoon|tin|box),
            lip ?care, lip balm, vaporizer, compress, batter(y|ie), tea, tissue, toothpaste,
            glasses, sunglasses, pillow, insole, water gun, seasonal$""",
    ),
    "weapon": Words(
        shelves="weapon, (^|\\w+ [/&] |and )gun, self defen[cs]e",
        names=r"""
            firearm, handgun, shotgun, rifle, ammunition, airsoft, airgun, crossbow, taser,
            (air|bb|pellet|stun|paintball) (gun|pistol), pepper spray, katana, switchblade, machete,
            (hunting|combat|tactical|throwing|bowie|survival|butterfly) kni(fe|ve),
            brass knuckle, (compound|recurve) bow, buckshot, \d+ ?mm (luger|pistol|ammo)""",
        nouns="pistol, revolver, ammo, dagger",
        exceptions=rf"""{_BORROWERS}, (water|squirt|glue|heat|spray|nail|staple|caulk\w*|grease|
            massage|bubble|foam|toy|cap|paint|solder\w*) (gun|pistol|sword|rifle), nerf, lego,
            mic(rophone)?, rifle paper, fern, vinyl, dvd, guns magazine""",
    ),
}
