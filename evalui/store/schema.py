"""The tables, as numbered migrations. A released migration is never edited: a change is a new one at the end.

Rows of cases, texts, systems and outputs take their ids from a block that belongs to their eval (see `staging`).
"""

MIGRATIONS = [
    """
create table settings (name text primary key, value text not null) strict;

create table evals (
    id integer primary key autoincrement,
    name text not null unique,
    spec text,                            -- the eval file; null until the first import is published
    archived integer not null default 0,
    edited integer not null default 0,    -- in the browser, since a file was last applied
    case_set integer,
    cases_digest integer,                 -- of the file, so that an unchanged one is not read again
    columns text not null default '[]',
    staged_from integer,                  -- ids from here on are not published
    revision integer not null default 0,  -- rises with all that routing depends on
    routed integer,                       -- the revision that `plan` reflects
    plan integer,
    unjudged integer not null default 0,  -- items that lack an answer from the judge
    cutoff integer,                       -- the last item within the review budget
    layouts text not null default '[]',   -- every set of further columns that raters have been shown
    final integer not null default 0,     -- whether held-out cases are in play
    finals integer not null default 0
) strict;

create table cases (
    id integer primary key,
    key text not null,
    slot integer not null,                -- the same for every version of a case
    version integer not null,
    fields text not null
) strict;
create table case_rows (
    case_set integer not null,
    position integer not null,
    case_id integer not null references cases,
    number integer not null,              -- its row in the file
    given_id integer references cases,    -- the case as it was given, where its expected answer is from ratings
    primary key (case_set, position)
) strict, without rowid;

create table texts (id integer primary key, text text not null) strict;
create table systems (
    id integer primary key,
    name text not null,
    number integer,                       -- as in NAME@2; null once a longer file has taken its place
    version integer not null,
    spec text not null,
    place integer,                        -- in the eval file; null when retired
    created real not null
) strict;
create table outputs (
    id integer primary key,
    system_id integer not null references systems,
    slot integer not null,
    repeat integer not null,
    inputs integer,                       -- a hash of what the model was sent; null if imported
    case_id integer not null references cases,
    text_id integer references texts,
    digest integer,
    error text, stop_reason text, model text, input_tokens integer, output_tokens integer, seconds real, cost real,
    created real not null
) strict;
create index outputs_of_case on outputs (system_id, slot);

create table criteria (
    id integer primary key autoincrement,
    eval_id integer not null references evals,
    name text not null,
    number integer not null,
    wording integer not null,
    meaning integer not null,             -- the number of the first version that meant the same
    spec text not null,
    unique (eval_id, name, wording)
) strict;

create table items (
    id integer primary key,               -- a hash of what is shown, and so the item's place in the shuffle
    eval_id integer not null references evals,
    case_id integer not null,             -- no foreign keys here: in shuffled order, each would read a page
    shown text not null,                  -- [input columns, expected columns]
    text_id integer,
    other_text_id integer,
    system text,
    other_system text,
    known text                            -- the right answers, on a qualification or attention item
) strict;
create index known_items on items (eval_id) where known is not null;

create table results (
    plan integer not null,
    system_id integer not null,
    position integer not null,
    repeat integer not null,
    case_id integer not null,
    output_id integer,
    item_id integer,
    status text not null,
    held_out integer not null,
    lane text,                            -- the random sample that it can be drawn into
    expertise text not null,
    judge integer,
    judge_alone integer,
    expected text,
    answer text,
    verdicts text,                        -- [[check's title, status, reason]]
    primary key (plan, system_id, position, repeat)
) strict, without rowid;
create table pairs (
    plan integer not null,
    position integer not null,
    first integer not null,
    second integer not null,
    item_id integer,                      -- null where both systems gave the same text
    primary key (plan, position, first, second)
) strict, without rowid;
create table python_verdicts (
    eval_id integer not null references evals,
    digest integer not null,
    verdict text not null,
    primary key (eval_id, digest)
) strict, without rowid;
create table causes (
    slot integer not null,                -- by case and text, so that a cause outlasts a new import or prompt
    digest integer not null,
    cause text not null,
    primary key (slot, digest)
) strict, without rowid;

create table judges (
    id integer primary key autoincrement,
    eval_id integer not null references evals,
    number integer not null,
    version integer not null,
    spec text not null,
    unique (eval_id, version)
) strict;
create table judgements (
    id integer primary key,
    judge_id integer not null references judges,
    item_id integer not null references items,
    swapped integer not null,
    answers text not null,                -- {criterion id: [value or null, reason]}; empty if the call failed
    reply text not null,
    error text, cost real,
    created real not null
) strict;
create index judgements_of_item on judgements (judge_id, item_id);

create table runs (
    id integer primary key autoincrement,
    eval_id integer not null references evals,
    stage text not null default '',
    done integer not null default 0,
    total integer not null default 0,
    cancelled integer not null default 0,
    outcome text,                         -- null until it has ended
    started real not null
) strict;
create table batches (
    id text primary key,
    eval_id integer not null references evals,
    stage text not null,
    tickets text not null
) strict;

create table pools (
    id integer primary key autoincrement,
    eval_id integer not null references evals,
    panel text,                           -- its name; null for the eval's reviewers
    settings text not null default '{}',
    state text not null default 'open',
    pooled integer not null default 0,
    overlap integer not null default 0,   -- whether there is a second reviewer
    expertise text not null default '[""]',
    unique (eval_id, panel)
) strict;
create table raters (
    id integer primary key autoincrement,
    pool_id integer not null references pools,
    name text not null,
    role text not null,
    expertise text not null default '[]',
    excluded integer not null default 0,
    intake text not null default '{}',
    participant text,
    code text not null,                   -- a pseudonym, and a panellist's completion code
    dealt integer not null default 0,
    done integer not null default 0,
    bookmark integer not null default 0,  -- no item before this one in lane 1 is open to them
    lease real,                           -- until when their deals are held
    created real not null,
    unique (pool_id, name),
    unique (pool_id, participant)
) strict;
create index leases on raters (lease, pool_id) where lease is not null;
create table tokens (
    hash blob primary key,
    role text not null,
    pool_id integer references pools,
    rater_id integer references raters
) strict, without rowid;

create table queue (
    pool_id integer not null references pools,
    item_id integer not null references items,
    position integer not null,            -- of its case
    asks text not null,                   -- criterion ids; empty where people are not needed
    wanted integer not null,
    purpose text not null,
    expertise text not null,
    judged integer not null,
    lane integer not null,                -- lower lanes are dealt first
    open integer not null,
    disputed integer not null default 0,
    barred text not null default '',      -- ",3,7,": raters who have nothing more to give on it
    primary key (pool_id, item_id)
) strict, without rowid;
create index next_up on queue (pool_id, expertise, lane, item_id, barred, open) where open;
create index disputes on queue (pool_id) where disputed;
create table picks (
    item_id integer primary key references items,
    eval_id integer not null references evals,
    referred real                         -- when it was sent to adjudication
) strict;

create table deals (
    id integer primary key,               -- random, so that it tells the browser nothing
    rater_id integer not null references raters,
    number integer not null,
    item_id integer not null references items,
    asks text not null,                   -- {criterion id: purpose}
    purpose text not null,
    flipped integer not null,
    state text not null,                  -- held, lapsed, rated or skipped
    unique (rater_id, number)
) strict;
create index deals_of_item on deals (item_id);
create index held on deals (rater_id, number) where state = 'held';
create table ratings (
    id integer primary key autoincrement,
    deal_id integer not null references deals,
    uid text not null,
    answers text not null,                -- {criterion id: value}
    comment text not null,
    flag integer not null,
    skip integer not null,
    seconds real,
    created real not null,
    unique (deal_id, uid)
) strict;

create table gold_sets (
    id integer primary key autoincrement,
    eval_id integer not null references evals,
    name text not null,
    hash text,                            -- null until every record is stored
    about text not null default '{}',
    created real not null,
    unique (eval_id, name)
) strict;
create table gold_records (
    id integer primary key,
    gold_id integer not null references gold_sets,
    record text not null
) strict;
create index records_of_gold on gold_records (gold_id);
""",
]
