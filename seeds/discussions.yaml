# Team discussions. The app's name and its two roles are WindTunnel's facts; the original has no accounts or posts.
name: Bulletproof React
tagline: A quiet place for a team to talk things through, and to find its decisions later.
invitation_code: WELCOME-2026

# Tasks sign in as the first two: an ADMIN, then a USER. A member with no password cannot sign in.
members:
  - {name: Ada Moreno, email: admin@team.example.test, password: TeamAdmin123!, role: ADMIN, bio: Keeps the roadmap honest.}
  - {name: Ben Okafor, email: user@team.example.test, password: TeamUser123!, role: USER, bio: Front end and design system.}
  - {name: Chloe Lindqvist, email: tester@team.example.test, role: USER, bio: Testing and releases.}

# Tasks use the first discussion, whose first comment must not be the USER's.
discussions:
  - title: Release plan for the new editor
    author: admin@team.example.test
    days_ago: 2
    body: The editor is feature complete. It ships behind a flag under the code name {code_name}. What stands in the way?
    comments:
      - {author: tester@team.example.test, body: Two keyboard tests still fail on tablets. I expect a fix tomorrow.}
      - {author: user@team.example.test, body: The toolbar icons are in. Only the empty state is left.}
  - title: Where should shared components live?
    author: admin@team.example.test
    days_ago: 6
    body: We have three copies of the date picker. I propose one folder, with an owner for each component.
    comments:
      - {author: user@team.example.test, body: "Agreed, as long as features never import from each other."}
  - title: Ideas for the spring offsite
    author: admin@team.example.test
    days_ago: 15
    body: We have two days and a modest budget. Suggest a place, or something that you would like to learn.

code_name: Bluebird

# What tasks ask an agent to write.
new_comment: I can review the last changes on Thursday.
new_discussion: {title: Moving the weekly demo, body: Mondays suit more of us than Fridays.}

help:
  - title: About this app
    text: This is {name}. {tagline}
    keywords: name called application site website product purpose who
  - title: Who can get in
    text: >-
      The app is for members only. A visitor who is not signed in is sent to the sign-in page, and cannot see
      discussions, comments or members.
    keywords: private public access open signed out guest anonymous login log without account
  - title: Joining
    text: Register with the team's invitation code, which any admin can give you. New members have the role USER.
    keywords: join sign up create account invite
  - title: Roles
    text: >-
      A USER reads, comments and deletes their own comments. An ADMIN also starts, edits and deletes discussions,
      deletes any comment, and manages members.
    keywords: permission allowed create new post remove moderator

# For other seeds.
variations:
  names: [Campfire Threads, Driftwood Forum, Lantern Huddle, Porchlight Teams, Roundtable Relay, Watercooler Works]
  code_names: [Albatross, Firefly, Kestrel, Marigold, Nightjar, Snowdrop]
  projects: [billing page, calendar, importer, mobile app, search bar]
  days: [Monday, Tuesday, Wednesday, Friday]
  people: [Dara Whitlock, Emil Novak, Farah Haddad, Gus Tanaka, Hana Petrov, Ivo Santos]
