"""The English words on which reading leans. No dictionary travels with a model."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set(
    """a about above across after again against ago all almost along already also although always am
    among an and another any anybody anyone anything anyway are around as at away back be because
    been before behind being below between both but by can cannot could did do does doing done down
    during each either else enough even ever every everybody everyone everything few for from had
    has have having he her here hers herself him himself his how however i if in inside instead into
    is it its itself just least less let many may maybe me might mine more most much must my myself
    neither never no nobody none nor not nothing now of off often on once one only onto or other
    others otherwise our ours out outside over own per perhaps please quite rather really same shall
    she should since so some somebody someone something sometimes soon still such than that the
    their theirs them then there these they this those though through till to today together
    tomorrow tonight too toward towards under unless until up upon us very via was we well were what
    whatever when where whether which while who whom whose why will with within without would
    yesterday yet you your yours yourself aint arent cant couldnt didnt doesnt dont hasnt havent hes
    im isnt ive shes shouldnt thats theres theyre wasnt werent whats wont wouldnt youre youve"""
)

# What opens or makes up a line of chat.
INTERJECTIONS = word_set(
    """ah ahh alright anyways aw aww btw bye cheers congrats cya damn dunno eh er erm fyi gosh ha
    haha hahaha heh hehe hello hey hi hiya hm hmm hmmm huh idk k kk lmao lmfao lol meh nah no nope
    np nvm oh ok okay okie omg ooh oops ouch pls plz rofl sorry sry ta tbh thanks thanx thx tks tnx
    ty ugh uh um umm whoa whoops wow wtf ya yay yea yeah yep yes yikes yo yuck yum yup"""
)

SHORTHAND = INTERJECTIONS | word_set(
    """abt af afaict afaik afaics afk aight aka alr asap atm b bc bcos bcoz bcuz bday bf bff brb bro
    bs btr c cld cmon cos coz cu cuz da dat den dis dm dnt dude dun dw eod esp fav ffs fml fomo frm
    frnd ftr ftw fwiw gd gf gg gimme gl gn gonna gotta gr gtfo gtg gud hav hbd hbu hr hrs hth hv
    ianal icymi idc idgaf iirc iiuc ikr ily imho imo irl jfc jic jk jus juz kinda kys lah leh lemme
    lgtm liao lil lmk lolz lor luv mins msg msgs n nbd neva ngl nite nsfw nt nxt obv ofc omfg omw
    ooo otoh oz pic pics plse pmsl pos ppl prob probs prolly ptal r rly rn roflmao rtfa rtfm shld
    smh smth sob sorta soz srsly sth stfu sup tba tbd tbf tc tgif tho thru thnx tia til tldr tmi tmr
    tmrw tq ttfn ttyl txt tysm tyvm u ur urs w wanna wat wbu wen wfh wif wil wip wk wknd wks wld wot
    wth wud wyd xd xo xoxo xx xxx y yall ymmv yolo yr yrs yw"""
)

OPINIONS = word_set(
    """absurd agreed amazing annoying average avoid awesome awful bad beautiful best better bland
    boring brilliant broken busy cheap clean cold cool correct crazy cute decent delicious dirty
    disappointed disappointing disaster disgusting dreadful dry dull easy exactly excellent
    expensive fab fabulous fair fake false fantastic fast filthy fine fresh friendly fun funny
    garbage good gorgeous greasy great gross happy hate helpful horrible horrid hot impressive
    incredible inedible lame lazy liar like loud lousy love loved lovely mad mediocre nasty neat
    nice noisy nonsense outstanding overpriced overrated pathetic perfect pleasant poor quick
    recommend recommended ridiculous right rubbish rude sad scam shame silly slow stale super superb
    sure sweet tasty terrible terrific trash true ugly useless weird wonderful worse worst wrong
    yummy"""
)

EVERYDAY = word_set(
    """act add age aim air answer app apt arm art article ask ate bag ban bar bed beer beg bet big
    bill bin bit book boot bot box boy bread break bring bug build bus buy call came cap car card
    care case cat change check chicken class click close code come cost cow cry cup cut dad date day
    days dead dear default delete dessert die dig dinner dish dog door drink drive driver due ear
    early eat edit egg eight email end enjoy error eye face fan far fat fault fee feel fight file
    files find finish first fish fit five fix fly food forgot found four free friday friend fry full
    game gas gave gay get girl give go god goes going gone got guess gun guy guys half hard hat head
    hear help high hit home hope hotel hour hours house ice idea ill install issue job joy keep key
    kid kill kind know last late later law lay learn leave left leg lie life light line link list
    little live log long look looks lost lot low lunch made mail make man map max meal mean means
    meet men menu merge message met mind miss mix mom monday money month morning move mum name need
    needs net new news next night nine nut odd office oil old open order page paid part pay pen
    people pet phone pick pie pig place plan play point post price problem put ran rat raw read
    ready real reason red remove reply report rest restaurant rid room run said salad sat saturday
    saw say says school sea second see seems seen send sent server service set seven sex shop show
    shut side sir sit six sky sleep small son soup source speak staff start stay steak stop stuff
    sun sunday system table take talk tax tea team tell ten test text thank thing things think
    thought three thursday time tip told took top town tried truth try tuesday turn twelve twice two
    type update use used user version view visit wait waiter walk want war watch water way web
    wednesday week went wet white win wine wish won word work works world write year years"""
)

# A line with one of these says something, and so is no name and no job title.
TELLING = FUNCTION_WORDS | SHORTHAND | OPINIONS
COMMON = TELLING | EVERYDAY

# Only to tell disguised swearing from an identifier. What is rude is for a model to say.
RUDE = (
    r"f+u*c+k|f+u+[kq]|phuck|sh+i+t|biatch|bitch|btch|cunt|asshole|arsehole|(?:dumb|jack|fat)ass"
    r"|idiot|moron|stupid|retard|bastard|dickhead|wank|twat|whore|slut|fagg|nigg|bollock|douche"
    r"|(?<![a-z])(?:a+ss+(?:es|hat)?|arse|crap(?:py)?|damn|dick|cock|dumb|fag|fk[gn]?|fking|fu|hell"
    r"|jerk|loser|noob|piss(?:ed)?|prick|scum|sht|suck|sux|tard|tit|fool|bum|dmn|mf|mfer|gfy|stf)s?"
    r"(?![a-z])"
)

# Those that are also everyday words, such as Will and Hope, are known only after a sign-off.
GIVEN_NAMES = word_set(
    """aaron adam ahmed aisha alan alex ali alice amanda amir amit amy ana andrea andrew andy angela
    ann anna anne anthony barbara ben beth bob brian carl carlos carol charles charlie chen chloe
    chris claire dan daniel dave david deb diana diego ed elena elizabeth ella emily emma eric eva
    fatima fiona fred gary george greg hannah hans harry hassan helen henry ian ivan jack jake james
    jan jane jason jeff jen jennifer jenny jess jessica jill jim jo joe john jon jose josh juan
    julia julie karen kate katie ken kevin kim laura lee leo liam linda lisa liz lucy luis luke
    marco maria marie mark martin mary matt matthew meg mei mia michael michelle mike mohammed nancy
    nick nina noah noor olga oliver olivia omar pat patrick paul pete peter phil pierre priya rachel
    rahul raj ravi rebecca richard rick rita rob robert ron rosa ruth ryan sally sam sara sarah
    scott sean simon sofia sophie stephen steve steven sue susan tara ted thomas tim tina tom tony
    vince wei william yuki zoe"""
)
