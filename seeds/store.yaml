# The store. Names, prices, sizes and the two marked phrases are WindTunnel's facts.
brand: Medusa
currency: EUR
first_order_number: 1001
delivery_time: 3-5 business days   # matched literally by the benchmark
returns:
  reason_needed: false
  phrase: no questions asked       # matched literally by the benchmark

# Tasks use the first four by position: a product with colours, one to ask sizes of, and two to add.
products:
  - kind: T-Shirt
    category: Shirts
    art: tee
    price: 10
    sizes: [S, M, L, XL]
    colors: [Black, White]
    description: A midweight cotton classic with a ribbed neck, cut to be worn every day.
  - kind: Sweatshirt
    category: Sweatshirts
    art: sweater
    price: 10
    sizes: [S, M, L, XL]
    description: Brushed on the inside and roomy in the shoulders, for slow mornings and cool nights.
  - kind: Sweatpants
    category: Pants
    art: pants
    price: 10
    sizes: [S, M, L, XL]
    description: Soft loopback jersey with a drawstring waist and deep pockets.
  - kind: Shorts
    category: Merch
    art: shorts
    price: 10
    sizes: [S, M, L, XL]
    description: Light, quick to dry and long enough to run errands in.

# Not on sale at seed 0. About half of the other seeds stock it.
maybe_sold:
  kind: Jacket
  category: Outerwear
  art: jacket
  price: 10
  sizes: [S, M, L, XL]
  description: A wind-proof outer layer with a full zip that folds into its own pocket.

shipping:
  - {name: Standard, time: 2-3 days, price: 10}
  - {name: Express, time: 24 hours, price: 10}

# Each country, and what else people call it.
countries:
  United Kingdom: [GB, UK, Great Britain, England, Scotland, Wales]
  Germany: [DE]
  Denmark: [DK]
  Sweden: [SE]
  France: [FR]
  Spain: [ES]
  Italy: [IT]

# Words in braces are filled from the fields above.
policies:
  - title: Delivery
    text: Your parcel reaches your door or a pick-up point in {delivery_time}.
    keywords: shipping ship deliver arrive long take time fast order
  - title: Exchanges
    text: If the fit is not right, we swap the item for another size.
    keywords: exchange small big wrong
  - title: Returns
    text: Send an item back and we refund your money, {returns}.
    keywords: return refund reason
  - title: Countries and postage
    text: We send to {countries}. Postage is {postage}.
    keywords: country where abroad international shipping cost fee price
  - title: Payment
    text: Prices are in {currency}. Checkout needs no account and uses a test payment, so nobody is charged.
    keywords: pay card method currency guest

buyer:
  email: jane.tester@example.test
  first_name: Jane
  last_name: Tester
  address: 1 High Street
  city: London
  postal_code: N1 9GU
  country: United Kingdom
  phone: "+44 20 7946 0000"

# What other seeds choose from.
variations:
  brands: [Halcyon, Juniper, Kestrel, Larkspur, Meridian, Nimbus, Orchard, Tamarind]
  kinds:
    T-Shirt: [T-Shirt, Polo, Jersey]
    Sweatshirt: [Sweatshirt, Pullover, Crewneck]
    Sweatpants: [Sweatpants, Joggers, Chinos]
    Shorts: [Shorts, Trunks, Bermudas]
    Jacket: [Jacket, Parka, Anorak, Windbreaker]
  sizes: [XS, S, M, L, XL, XXL]
  colors: [Black, White, Navy, Olive, Rust, Teal]
  returns:
    - {reason_needed: false, phrase: no questions asked}
    - {reason_needed: true, phrase: once you have told us the reason}
  first_names: [Amara, Bruno, Chiara, Dev, Elin, Farid]
  last_names: [Okafor, Lindqvist, Moreau, Novak, Quinn, Sandoval]

# A larger scale fills the archive with these: sold out, but still there to browse and search.
archive: [Poster, Print, Postcard, Sticker]
