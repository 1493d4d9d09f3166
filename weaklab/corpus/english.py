"""Facts about English that several parts share, or that let them work without a parser."""

from __future__ import annotations


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These stand before a name and are no part of it.
TITLES = words_of("""
    Mr Mr. Mrs Mrs. Ms Ms. Dr Dr. Prof. Professor Sir Dame Rev Rev. Reverend Senator Sen. Rep.
    Representative Congressman Congresswoman President Governor Gov. Mayor Chancellor Minister
    Premier Ambassador Secretary Chairman Judge Coach Admiral Colonel Col. Lieutenant Lt. Sergeant
    Sgt. Capt. Gen. Commander Brigadier Pope Archbishop Emperor Empress Tsar
""")
TITLE_PREFIXES = words_of("Prime Vice Deputy Foreign Chief Rear Former")
# These may be a title (General Grant) or part of a name (General Motors).
POSSIBLE_TITLES = words_of("""
    General Major Captain King Queen Prince Princess Duke Lord Lady Bishop Cardinal Justice
    Marshal Sultan Doctor Miss Father
""")
# Capitalised by custom, and alone no name.
NO_NAMES = words_of("""
    AD AM Act Appendix Article Assistant Association BC BCE Board CD CDs CE CEO Century Chair
    Chairwoman Chapter Chief Committee Company Council County DNA DVD DVDs Dean Deputy Director
    Editor FM Fellow Fig Figure Founder Government Head Inc Inc. Internet Leader List Ltd Ltd. MP
    Manager Member No OK Officer PM Part Ph.D. PhD Section Speaker State TV Table US$ Vice Vol
    Volume
""")

# These stand inside a name: Rio de Janeiro, Marks & Spencer.
PARTICLES = words_of("& de da do dos del della di du der den van von la le al el bin ibn y upon")
# A name goes on over "of" or "for" after these: University of Texas, but not Obama of Illinois.
TAKES_OF = words_of("""
    Abbey Academy Act Agency Archdiocese Army Assembly Association Bachelor Bank Battle Bay Board
    Book Borough Brotherhood Bureau Cape Cathedral Center Centre Chamber Church City College
    Commission Committee Commonwealth Conference Congress Constitution Convention Council County
    Court Declaration Department Diocese District Duchess Duchy Duke Earl Emirate Empire
    Encyclopedia Faculty Federation Festival Foundation Fund Gallery Gulf Hall House Institute
    Institution Island Isle Journal Kingdom Knights League Legion Library Marquess Master Medal
    Ministry Municipality Museum Office Order Organisation Organization Palace Parliament Party Port
    Prince Princess Principality Prize Province Register Republic School Sea Siege Society State
    States Statue Strait Sultanate Temple Tower Town Treaty Tropic Union University Valley Village
    Voice War Wars
""")
# It goes on over "'s" after these, over "the" before these, and over a comma before these.
TAKES_POSSESSIVE = words_of("Children King Men People Queen Women")
EPITHETS = words_of("Baptist Bold Confessor Conqueror Elder Fair Good Great Terrible Wise Younger")
FOLLOW_A_COMMA = words_of("Inc Inc. LLC LLP Ltd Ltd.")
# In lower case, these do little to tell two names apart.
LEGAL_FORMS = words_of("inc incorporated ltd limited llc plc corp corporation co company gmbh ag")
MINOR_WORDS = words_of("of the and for to in on at") | PARTICLES

MONTHS = words_of("""
    January February March April May June July August September October November December
""")
CALENDAR = MONTHS | words_of("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")

# Common words, beyond spaCy's stop words, that often open a sentence.
OPENERS = words_of("""
    according accordingly active additional adjacent adults afterward ancient annual apart
    approximately arguably aside attempts available average based basic begun born built certain
    chemical children come commercial common complex consistent construction contemporary contrary
    critics cultural current currently daily despite development different direct domestic dozens
    drawn due earlier early economic eighteen eighth eventually evidence examples excess existing
    experts external famous far female few fifth final finally financial find foreign formerly
    fourteen fourth frequent fresh furthermore future given got held hello high historians historic
    human hundreds immediately important individual industrial initial inside instead internal known
    large largely larger late later leave left legal let like likewise local located look low lower
    made main male maximum medical members men mental millions minimum minor modern mostly multiple
    native natural near necessary ninth nonetheless normally notable notably note numerous official
    officials oh okay older ongoing opposite original outside overall particular particularly past
    people personal physical plans police political poor popular possible possibly potential
    presumably previous primarily primary prior private probably production professional public rain
    rare recent regional regular religious reports research researchers residents results rural said
    scholars scientists second seen separate set seven seventeen seventh severe shortly significant
    similar similarly simple simply sixteen sixth small smaller social sold soon specific standard
    students studies subsequent successful sung taken tell tenth thanks thereafter third thirteen
    thirty thousands today tomorrow tonight total tourists traditional try twenty typical
    undoubtedly unfortunately unlike urban usual vast visit visitors welcome women work workers
    written years yes yesterday
""")
# Common nouns that often open a sentence, in either number. Those that are also surnames, such as
# Banks, Fields and Waters, are left out.
COMMON_NOUNS = words_of("""
    access accident account activist actor advocate agency agriculture album analysis analyst animal
    answer applicant archaeologist architect area article artist astronomer athlete attack
    attendance audience author authority bedroom benefit bird birth boat body boy bus business buyer
    car case casualty cause cell change citizen city civilian class client climate club colleague
    commentator community company competitor concern consumer contact controversy cost country
    course crew crop crowd customer cyclist damage data death debate debris delegate demand detail
    developer disease doctor document driver drug economist effect effort egg employee employer
    energy engineer entry error estimate event example excerpt expert factor factory family fan farm
    fee festival figure film finding fire flight flood food fossil friend fuel fund funding game
    girl goal goods government group growth guest health history hospital hotel household idea image
    immigrant income industry influence inhabitant injury insect investigator investor issue item
    job journalist language lawyer leader lesson letter level listener loss lyric male manager
    material meal merchant method migrant miner model money monk music musician neighbor neighbour
    newspaper number nurse observer officer opinion opponent organiser organizer owner parent part
    participant passenger patient peasant performance photo photograph pilgrim pilot plant player
    poet policy politician poverty practice pressure priest prisoner problem procedure process
    producer product profit program programme progress project proponent proposal prosecutor protest
    protester pupil rainfall rate reader rebel record refugee relative remains reporter resource
    respondent response restaurant revenue review reviewer road route rule rumor rumour safety
    sailor sale sample school score service settler ship shop site slave soldier song source
    specimen spectator staff story student study subject success supply support supporter survey
    survivor symptom system task tax taxi teacher team technology temperature tension test theme
    theory ticket topic tourism trade trader traffic train transport travel traveler traveller tree
    trial troop user value vehicle victim video viewer village villager volunteer vote voter wage
    weather wind witness woman word writer
""")
# A capitalised word that ends so may be a plural: Pilgrims, but not Paris, Texas or Venus.
PLURAL_ENDING = r"^\p{Lu}\p{Ll}+[\p{Ll}--aiosu]s$"
AFTER_A_PLURAL = words_of("are were have do include can may must should such that who with without")
AFTER_A_SINGULAR = words_of("is was has does 's ’s ' ’")
COMMON_ENDING = (
    r"^\p{L}{3,}(ed|ing|ally|tly|ely|sly|tions?|sions?|ments?|ness|ity|ities|ous|ive|able|ical)$"
)

PREPOSITIONS = words_of("""
    about across after against along among around as at before behind between by during for from in
    into near of off on outside over since through throughout to towards under until upon via with
    within without
""")
DETERMINERS = words_of("a an the this these no any some my your his her its our their")
NOUN_PREPOSITIONS = PREPOSITIONS - {"to"}
ADVERB_ENDING = r"^[a-z]{2,}(al|ful|ous|ive|ing|ed|[ckrstw]|[^f]e)ly$"
# These stand for something else each time.
PRONOUNS = (
    r"^(?:[Hh](?:e|im|is|ers?)|[Ss]he|[Ii]ts?|[Tt]h(?:ey|em|eirs?|is|at|ese|ose)"
    r"|[Ww](?:e|ho|hom|hose|hich)|[Yy]ours?|[Yy]ou|[Oo]urs?|[Mm][ey]|us|I|\w+sel(?:f|ves))$"
)
SUBORDINATORS = words_of("although because following if like once though unlike when whereas while")

_IRREGULAR_PLURALS = {
    "person": "people",
    "child": "children",
    "man": "men",
    "wife": "wives",
    "life": "lives",
    "leaf": "leaves",
    "bacterium": "bacteria",
    "fungus": "fungi",
    "genus": "genera",
    "medium": "media",
    "nebula": "nebulae",
    "hero": "heroes",
    "volcano": "volcanoes",
}
INVARIANT_NOUNS = words_of("""
    aircraft spacecraft craft series species fish sheep deer software hardware music food fruit
    equipment legislation wildlife livestock staff personnel
""")


def noun_forms(noun: str) -> tuple[set[str], set[str]]:
    """The singular and the plural spellings of a noun given in either number.

    A spelling that is no word does no harm, since it is never met.

    >>> singular, plural = noun_forms("cities")
    >>> "city" in singular, plural
    (True, {'cities'})
    """
    if noun in INVARIANT_NOUNS:
        return {noun}, {noun, noun + "s"}
    for one, many in _IRREGULAR_PLURALS.items():
        for form in (one, many):
            if noun == form or (one == "man" and noun.endswith(form)):
                stem = noun.removesuffix(form)
                return {stem + one}, {stem + many, stem + one + "s"}
    if noun.endswith("s") and not noun.endswith(("ss", "us", "is")):
        singular = {noun[:-1]}
        if noun.endswith("ies"):
            singular.add(noun[:-3] + "y")
        elif noun.endswith(("sses", "uses", "xes", "ches", "shes")):
            singular.add(noun[:-2])
        return singular, {noun}
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return {noun}, {noun[:-1] + "ies"}
    if noun.endswith("is"):
        return {noun}, {noun[:-2] + "es"}
    return {noun}, {noun + "s", noun + "es"}
