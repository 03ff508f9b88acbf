# The words of the training prompts. They are model-written. No form of any of them is a keyword of
# a shipped task, CommonGen's included, or a form of another word here. The tests check both.
# Each verb takes an object, and makes its past tense with "d" or "ed".
people:
  accountant admiral ambassador apprentice archer architect astronomer aunt banker baron beekeeper
  bishop blacksmith botanist butler captain carpenter chemist clerk cobbler colonel composer
  detective diplomat duchess editor emperor engineer explorer florist geologist governor grocer
  hermit historian innkeeper inspector inventor janitor jeweler knight landlord lawyer librarian
  locksmith mayor merchant messenger miner monk nephew niece novelist orphan peasant pharmacist
  philosopher pilgrim pirate poet ranger scholar sculptor senator sheriff shepherd tenant tutor
  widow wizard
things:
  abacus accordion almanac amulet anchor antenna atlas badge banjo banner barometer bonnet bracelet
  brooch bugle cabinet calendar canteen carriage cauldron certificate chandelier chariot chisel
  clarinet cloak compass cradle crate crown cushion dagger diary easel emerald envelope fiddle flask
  fossil funnel goblet gramophone hammock harp hourglass ladle ledger locket magnet mandolin
  manuscript mitten mosaic oboe parcel passport pendant pendulum periscope pitchfork portrait
  postcard puppet quilt receipt saddle sapphire satchel saucer shawl shield sickle souvenir sundial
  tambourine tapestry telegram telescope thermometer thimble trombone trumpet tuba typewriter urn
  wagon wardrobe wreath
places:
  abbey academy archive attic bakery balcony barracks bazaar brewery bungalow canal canyon castle
  cathedral cavern cellar cemetery chapel clinic convent corridor cottage courthouse depot dormitory
  dungeon embassy factory fortress gazebo glacier greenhouse harbor hostel inn laboratory lagoon
  lighthouse lobby mansion marsh meadow monastery observatory orchard palace pantry pavilion
  pharmacy plaza prison quarry ravine reservoir shrine swamp tavern temple terrace tower tunnel
  veranda villa village vineyard warehouse windmill workshop
verbs:
  abandon accept acquire admire advertise appraise approve auction cherish compare conceal
  confiscate consider criticize damage defend demand design destroy discard discover discuss
  disguise dismantle donate exchange export guard ignore imagine import improve inherit insure
  mention misplace notice obtain offer pawn preserve promise protect purchase rearrange recognize
  recommend refuse reject remember rent replace request rescue restore salvage seize sketch smuggle
  surrender uncover unpack weigh
adjectives:
  ancient awkward bizarre charming clumsy colossal costly crimson crooked curious dainty delicate
  dignified distant dreary dusty eccentric elegant enormous exotic fabulous faithful familiar famous
  fancy fragile gigantic gloomy glorious graceful grand grim handsome humble immense legendary
  lonely magnificent majestic marvelous massive modern modest mysterious nameless noble odd ordinary
  peculiar plain pleasant precious quaint remarkable royal rustic shabby silent simple slender
  solemn splendid sturdy stylish tidy tiny unusual useful valuable wonderful
