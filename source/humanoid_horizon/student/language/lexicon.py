"""The words from which training instructions are generated. Alternatives are separated by ``|``.

The phrases of ``env.wording=reworded`` are held out: a test checks that their distinctive words do not occur here.
"""

SYNONYMS = {
    "box": "carton|cardboard box|parcel|package|cube|small box|moving box",
    "crate": "wooden crate|wooden box|box|case",
    "flat_carton": "flat box|flat package|flat parcel|shallow box|low carton|carton|box",
    "tall_carton": "tall box|tall package|tall parcel|upright carton|high box|carton|box",
    "long_carton": "long box|long package|long parcel|oblong box|wide carton|carton|box",
    "storage_bin": "storage box|plastic bin|tote|tub|storage container|container|plastic box|bin",
    "cooler": "cool box|ice box|ice chest|picnic cooler|drinks cooler",
    "toolbox": "tool box|tool case|toolkit|tool kit|box of tools",
    "microwave": "microwave oven",
    "printer": "laser printer|copier|office printer|inkjet",
    "laundry_basket": "hamper|basket|washing basket|clothes basket|laundry hamper|laundry",
    "ottoman": "footstool|pouf|pouffe|footrest|hassock",
    "side_table": "end table|small table|little table|occasional table|lamp table|table",
    "stool": "step stool|low stool|small stool|wooden stool",
    "stock_pot": "stockpot|pot|cooking pot|soup pot|saucepan|big pot",
    "jerrycan": "jerry can|fuel can|gas can|petrol can|canister|water can",
    "bar_stool": "barstool|high stool|tall stool|counter stool|stool",
    "chair": "wooden chair|seat",
    "suitcase": "luggage|travel case|trolley case|travel bag|baggage",
    "trash_bin": "trash can|garbage can|rubbish bin|waste bin|dustbin|wastebasket|garbage bin|bin",
    "speaker": "loudspeaker|floor speaker|hi-fi speaker",
    "filing_cabinet": "file cabinet|file drawers|office cabinet|cabinet",
    "planter": "plant|potted plant|pot plant|houseplant|flower pot|plant pot",
    "trunk": "steamer trunk|footlocker|storage trunk|chest",
    "bench": "wooden bench|small bench",
    "double_bed": "bed|big bed|queen bed|king bed",
    "single_bed": "bed|twin bed|small bed",
    "bunk_bed": "bed|bunk|bunks|bunk beds",
    "crib": "cot|baby bed|cradle|baby's crib",
    "nightstand": "night stand|bedside table|night table|bedside cabinet",
    "wardrobe": "closet|armoire|clothes cupboard|cupboard",
    "dresser": "chest of drawers|bureau|drawers|commode|cabinet",
    "tallboy": "highboy|tall dresser|tall chest of drawers",
    "desk": "writing desk|office desk|computer desk|writing table|table",
    "office_chair": "desk chair|swivel chair|computer chair|chair",
    "dressing_table": "vanity|vanity table|makeup table",
    "mirror": "standing mirror|floor mirror|looking glass",
    "coat_rack": "coat stand|hat stand|hall tree|coat tree",
    "blanket_chest": "blanket box|linen chest|storage chest|chest",
    "shoe_rack": "shoe shelf|shoe stand|shoe shelves",
    "sofa": "couch|settee|big sofa",
    "loveseat": "love seat|small sofa|two-seater|small couch|sofa|couch",
    "armchair": "easy chair|lounge chair|recliner|arm chair|chair",
    "coffee_table": "low table|tea table|cocktail table|table",
    "television": "TV|telly|television set|TV stand|TV set|screen",
    "bookcase": "bookshelf|bookshelves|book case|shelves|shelf",
    "sideboard": "buffet|credenza|side board|cabinet",
    "console_table": "console|hall table|narrow table|table",
    "floor_lamp": "lamp|standing lamp|standard lamp|light",
    "piano": "upright piano",
    "fireplace": "hearth|fire place|mantel|mantelpiece",
    "display_cabinet": "china cabinet|hutch|showcase|display case|cupboard",
    "radiator": "heater",
    "aquarium": "fish tank|tank",
    "grandfather_clock": "clock|tall clock|longcase clock",
    "counter": "kitchen counter|countertop|worktop|work surface",
    "sink": "kitchen sink|basin|washbasin",
    "stove": "oven|cooker|range|hob|cooktop",
    "fridge": "refrigerator|fridge freezer",
    "dishwasher": "dish washer",
    "washing_machine": "washer|laundry machine|clothes washer",
    "kitchen_island": "island|island counter|breakfast bar",
    "dining_table": "dinner table|kitchen table|big table|table",
    "dining_chair": "kitchen chair|chair",
    "pantry": "larder|food cupboard|pantry cabinet|cupboard",
    "chest_freezer": "freezer|deep freezer|deep freeze",
    "serving_cart": "cart|trolley|tea trolley|serving trolley|bar cart",
    "water_cooler": "water dispenser|drinking fountain",
    "pallet_rack": "racking|rack|storage rack|warehouse rack|shelves",
    "shelving_unit": "shelving|metal shelves|shelf unit|shelves|shelf",
    "workbench": "work bench|work table|tool bench|bench",
    "packing_table": "packing bench|packing station|shipping table|table",
    "pallet_stack": "pallets|stack of pallets|pile of pallets|pallet",
    "loading_platform": "platform|loading dock|dock|loading bay",
    "locker": "lockers|steel locker|staff locker",
    "tool_cabinet": "tool cupboard|tool chest|tool drawers",
    "drum": "barrel|oil drum|steel drum|cask",
    "platform_truck": "hand truck|dolly|flatbed trolley|push cart|trolley|cart",
    "pillar": "column|post|support column",
}
"""Other names of each catalog category. A name may stand for several categories."""

UNKNOWN_OBJECTS = (
    "apple|banana|cup|mug|bottle|glass|plate|bowl|spoon|knife|book|magazine|laptop|phone|tablet|keyboard|remote|pen|"
    "pillow|blanket|towel|shirt|shoes|hat|umbrella|ball|teddy bear|toy|doll|guitar|violin|bicycle|car|ladder|broom|"
    "mop|hammer|drill|wrench|vase|candle|picture|painting|rug|curtain|cat|dog|baby|person|elephant|sandwich|pizza|"
    "cake|milk|keys|wallet|watch|camera|toaster|kettle|blender|fan|iron|vacuum cleaner|tire|brick|rope|letter|"
    "newspaper|statue|helmet|skateboard|tent|mattress|dumbbell|telescope|sewing machine|fire extinguisher|thing|"
    "stuff|money|rocket|sword|coffee|tea|water|tools|kitchen|floor|coat|shoe|fish|dish|clothes|computer|monitor|"
    "lunch|bucket|backpack|globe"
)
UNKNOWN_LANDMARKS = (
    "door|window|wall|ceiling|stairs|balcony|garden|garage|car|truck|tree|bathtub|toilet|shower|rug|carpet|curtain|"
    "roof|hallway|corner|room|kitchen|bedroom|bathroom|street|moon|house|fence|gate|elevator|painting|poster|"
    "whiteboard|treadmill|forklift|conveyor belt|pool|fountain|statue|tent|boat|bicycle|dog|man|woman|river|bridge|"
    "exit|windowsill|doorway|mat|vending machine|arcade machine|hammock|swing|safe|generator|boiler|mailbox|barbecue|"
    "scaffold|altar"
)
ADJECTIVES = "red|blue|green|yellow|white|black|grey|brown|orange|heavy|old|new|nice|empty|dusty"

ON = "on|on|on|on top of|on top of|onto|upon|up on|on the top of|on the surface of|over on|up onto"
FLOOR = "on the floor|on the floor|on the carpet|down on the floor|onto the floor|at floor level|on the tiles|down low"
MIDDLE = "middle|centre|center|very middle|midpoint|dead center|central part|heart"
END = "end|end|side|side|edge|part|half|portion|section"
FRONT_EDGE = (
    "front edge|front edge|front|front side|front part|nearest edge|closest edge|forward edge|leading edge|front rim|"
    "nearer edge|edge nearest you|edge facing you|side closest to you|nearest side|closer side|front lip"
)
VIEWPOINTS = (
    ", as you face it|, seen from its front| as seen from its front| as you face it|, facing it|"
    ", viewed from the front| when facing it|, from your point of view| if you stand in front of it|"
    ", looking from the front| as you see it"
)
TOWARD = "at|at|on|toward|to|over at|over to|by|near|next to|along|right at|up against"

RELATION_PHRASES = {
    "middle": "{on} {x}|{on} {x}|in the {middle} of {x}|on the {middle} of {x}|at the {middle} of {x}|"
    "{on} {x}, in the {middle}|{on} {x}, right in its {middle}|centered {on} {x}|squarely {on} {x}|"
    "midway along the top of {x}|in a central position {on} {x}|{on} {x}, centred|directly {on} {x}|neatly {on} {x}",
    "{side}_end": "{on} the {side} {end} of {x}{view}|on the {side} {end} of {x}{view}|"
    "{on} {x}, {toward} the {side}{view}|"
    "{on} {x}, {toward} its {side} {end}{view}|{on} {x} {toward} the {side} {end}{view}|at the {side} end of {x}{view}|"
    "on the far {side} of {x}{view}|{on} {x}'s {side} {end}{view}|{toward} the {side} {end} on top of {x}{view}|"
    "{on} {x}, {toward} your {side}{view}|on the {side}most part of {x}",
    "front_edge": "{on} the {front_edge} of {x}|{on} {x}, {toward} the {front_edge}|{on} {x} {toward} its {front_edge}|"
    "on the {front_edge} of {x}|{on} {x}, {toward} the front|{on} {x}, as near to you as possible",
    "{side}": "{floor} {side} of {x}{view}|{floor} to the {side} of {x}{view}|"
    "to the {side} of {x}{view}|{side} of {x}{view}|"
    "{floor} {beside} {x}, {toward} its {side}{view}|{beside} {x}, {toward} the {side} side{view}|"
    "{floor} {beside} {x}, {toward} the {side} side{view}|{floor} on the {side} side of {x}{view}|"
    "just to the {side} of {x}, {floor}|{floor} {toward} {x}'s {side}{view}|{beside} {x} on your {side}{view}|"
    "{floor} {beside} {x}|{beside} {x}",
    "front": "{floor} in front of {x}|{floor} just in front of {x}|in front of {x}|right in front of {x}, {floor}|"
    "{floor} ahead of {x}|{floor} facing {x}|directly in front of {x}|{floor} at the front of {x}|just ahead of {x}|"
    "{floor} opposite {x}|{floor} {beside} {x}, at its front|{floor} forward of {x}|{floor} at the foot of {x}|"
    "{floor} fronting {x}|{floor} preceding {x}",
    "behind": "{floor} behind {x}|{floor} at the back of {x}|behind {x}|just behind {x}, {floor}|"
    "{floor} in back of {x}|"
    "round the back of {x}|{floor} on the back side of {x}|{floor} {beside} {x}, at its back|right behind {x}|"
    "{floor} to the back of {x}|{floor} beyond {x}|{floor} on the far side of {x}|{floor} aft of {x}",
}
"""``{side}`` is left or right. A phrase that names no side is generated for both, so either is accepted."""
BESIDE = "beside|next to|by|alongside|near|adjacent to"
UNKNOWN_RELATION_PHRASES = (
    "under {x}|underneath {x}|beneath {x}|below {x}|inside {x}|into {x}|in {x}|within {x}|far from {x}|away from {x}|"
    "between {x} and the wall|through {x}|{floor} under {x}|out of {x}|upside down {on} {x}|anywhere but {on} {x}|"
    "two metres from {x}|off {x}|not {on} {x}|{on} the back edge of {x}|in the drawer of {x}|high above {x}|"
    "somewhere|over there|away|down|outside|back|here|{floor}|where it was|to me"
)

PLACE_VERBS = (
    "put|put|place|place|set|move|leave|set down|put down|deposit|lay|park|stand|drop|rest|install|stow|arrange|"
    "situate|station|shift|transfer|carry|take|transport|deliver|haul|lug|get|drop off|plant|keep|store|return"
)
FETCH_VERBS = (
    "pick up|fetch|get|grab|find|take|lift|collect|carry|go and get|locate|retrieve|go to|seize|look for|hoist"
)
FRAMES = (
    "{place} {o} {p}|{place} {o} {p}|{place} {o} {p}|{fetch} {o} and {place_it} {p}|{fetch} {o} and {place_it} {p}|"
    "{fetch} {o}, then {place_it} {p}|carry {o} over and {place_it} {p}|{fetch} {o}. {place_it} {p}|{o} goes {p}|"
    "move {o} so that it stands {p}|{o} should be {p}|{o} needs to go {p}|I want {o} {p}|I need {o} to be {p}|"
    "make sure {o} is {p}|{o} must sit {p}|{p}, {place} {o}|{p} is where {o} goes|{o}: {p}|{o} {p}|"
    "see {o}? {place_it} {p}|{fetch} {o}, walk over, and {place_it} {p}|have {o} placed {p}|{fetch} {o}; it goes {p}|"
    "move {o}, leaving it {p}|the spot for {o} is {p}|{fetch} {o} from where it is and {place_it} {p}|"
    "we want {o} to finish {p}|{o} is to be moved and put {p}|shift {o}, setting it {p}|I'd prefer {o} {p}|"
    "{fetch} {o} so you can {place_it} {p}|your task is to {place} {o} {p}|{o} has its home {p}"
)
PLACE_IT = "put it|place it|set it down|leave it|set it|put it down|deposit it|rest it|move it|drop it|park it|lower it"
PREFIXES = (
    "please |now |next, |can you |will you |robot, |kindly |then |first |hey, |ok, |go and |carefully |let's |just "
)
SUFFIXES = ", please| for me|, thanks| now| right away| carefully| when you can|, thank you| if you don't mind"

UNKNOWN_FRAMES = (
    "don't {place} {o} {p}|do not {place} {o} {p}|never {place} {o} {p}|{o} must not go {p}|throw {o} {p}|"
    "kick {o} {p}|is {o} {p}?|why is {o} {p}?|who put {o} {p}?|smash {o} {p}|paint {o} {p}|remove {o} from {x}|"
    "{fetch} {o}|{o}|{x}|open {x}|close {o}|clean {x}|sit on {x}|walk to {x}|stand {p}|dance {p}|jump {p}|wait {p}|"
    "look at {o}|where is {o}?|{place_it} {p}|{place} {p}|turn {o} over|break {o}|switch on {x}|how heavy is {o}?|"
    "I like {o}|I bought {o} yesterday|swap {o} and {x}|count {o}|sell {o}|push {x}|repair {o}|point at {x}|"
    "empty {o}|wash {o}|{p}"
)
UNRELATED_SENTENCES = (
    "hello|hi there|good morning|thank you|stop|go|yes|no|help|what time is it|tell me a joke|how are you|"
    "sing a song|do a backflip|wave your hand|turn left|turn right|walk forward|sit down|make me a sandwich|"
    "what is the weather like|tidy the room|clean up|call my mother|play some music|"
    "the quick brown fox jumps over the lazy dog|two plus two|turn on the lights|who are you|I am hungry|"
    "it is raining today|follow me|come here|asdf|test|nothing|run|goodbye|write a poem about the sea|"
    "what is the capital of France|set an alarm for seven|put on your shoes|move over"
)
