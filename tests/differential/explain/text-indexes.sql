-- Text indexes of each tokenizer, with processors, on arrays and on maps. The first part lacks `late`.
CREATE TABLE t
(
    id UInt32,
    body String DEFAULT concat('Request R', toString(id), ' from user', toString(intDiv(id, 300)), [' done', ' failed badly', ' was cached'][intDiv(id, 170) % 3 + 1], if(id % 997 = 0, ' Panic: disk.full', '')),
    folded String DEFAULT body,
    grams String DEFAULT body,
    sparse String DEFAULT body,
    spaced String DEFAULT body,
    words String DEFAULT concat(body, if(id % 1500 = 0, ' 中文', '')),
    stemmed String DEFAULT body,
    maybe Nullable(String) DEFAULT if(id % 2 = 0, NULL, body),
    host LowCardinality(String) DEFAULT concat('web-', toString(intDiv(id, 450))),
    tags Array(String) DEFAULT [concat('t', toString(intDiv(id, 100))), concat('group ', toString(intDiv(id, 1000)))],
    m Map(String, String) DEFAULT map(concat('k', toString(intDiv(id, 500))), concat('value ', toString(intDiv(id, 200)))),
    n UInt32 DEFAULT intDiv(id, 100),
    INDEX i_body body TYPE text(tokenizer = splitByNonAlpha),
    INDEX i_folded folded TYPE text(tokenizer = splitByNonAlpha, preprocessor = lower(folded), posting_list_codec = 'bitpacking', posting_list_block_size = 256),
    INDEX i_grams grams TYPE text(tokenizer = ngrams(4)),
    INDEX i_sparse sparse TYPE text(tokenizer = sparseGrams(4, 12)),
    INDEX i_spaced spaced TYPE text(tokenizer = splitByString([' ', ':'])),
    INDEX i_words words TYPE text(tokenizer = asciiCJK),
    INDEX i_stemmed stemmed TYPE text(tokenizer = splitByNonAlpha, postprocessor = if(stemmed = 'from', '', substring(stemmed, 1, 5))),
    INDEX i_maybe maybe TYPE text(tokenizer = splitByNonAlpha),
    INDEX i_host host TYPE text(tokenizer = array),
    INDEX i_tags tags TYPE text(tokenizer = array),
    INDEX i_keys mapKeys(m) TYPE text(tokenizer = array),
    INDEX i_values mapValues(m) TYPE text(tokenizer = splitByNonAlpha),
    INDEX i_n n TYPE minmax,
    INDEX i_filter reverse(body) TYPE sparse_grams(3, 20, 4096, 2, 0)
)
ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 32;
INSERT INTO t (id) SELECT number FROM numbers(2000);
ALTER TABLE t ADD INDEX late upper(body) TYPE text(tokenizer = splitByNonAlpha);
INSERT INTO t (id) SELECT number FROM numbers(2000, 1500);

SELECT id FROM t WHERE hasToken(body, 'R1234');
SELECT id FROM t WHERE hasToken(body, 'absent');
SELECT id FROM t WHERE hasToken(body, 'failed') AND id > 1000;
SELECT id FROM t WHERE hasToken(body, 'failed') AND hasToken(body, 'user3');
SELECT id FROM t WHERE hasToken(body, 'Panic') OR hasToken(body, 'user3');
SELECT id FROM t WHERE hasToken(body, 'Panic') OR n = 7;
SELECT id FROM t WHERE hasToken(body, 'Panic') OR has(tags, 't5');
SELECT id FROM t WHERE NOT hasToken(body, 'done');
SELECT id FROM t WHERE hasTokenOrNull(body, 'Panic');
SELECT id FROM t WHERE hasTokenCaseInsensitive(body, 'panic');
SELECT id FROM t WHERE hasAnyTokens(body, 'Panic user2');
SELECT id FROM t WHERE hasAnyTokens(body, ['R5', 'R3000', 'no such']);
SELECT id FROM t WHERE hasAnyTokens(body, '');
SELECT id FROM t WHERE hasAllTokens(body, ['failed', 'user4']);
SELECT id FROM t WHERE hasAllTokens(body, 'Panic R5');
SELECT id FROM t WHERE hasAnyToken(body, 'Panic');
SELECT id FROM t WHERE hasPhrase(body, 'failed badly');
SELECT id FROM t WHERE body = 'Request R7 from user0 done';
SELECT id FROM t WHERE 'Request R7 from user0 done' = body;
SELECT id FROM t WHERE body = '';
SELECT id FROM t WHERE body != 'Request';
SELECT id FROM t WHERE body IN ('Request R7 from user0 done', 'R3001');
SELECT id FROM t WHERE body IN ('R7', '');
SELECT id FROM t WHERE (body, n) IN (('R7', 0), ('R3001', 30));
SELECT id FROM t WHERE body LIKE '% user3 %';
SELECT id FROM t WHERE body LIKE 'Request R77 %';
SELECT id FROM t WHERE body LIKE '%anic%';
SELECT id FROM t WHERE body LIKE '%ser1%';
SELECT id FROM t WHERE body LIKE '%ani%';
SELECT id FROM t WHERE body LIKE '%R123%';
SELECT id FROM t WHERE body ILIKE '%PANIC%';
SELECT id FROM t WHERE body NOT LIKE '%anic%';
SELECT id FROM t WHERE startsWith(body, 'Request R77 fr');
SELECT id FROM t WHERE endsWith(body, 'k.full');
SELECT id FROM t WHERE match(body, ' user3 (done|failed) ');
SELECT id FROM t WHERE match(body, '^Request R77 ');
SELECT id FROM t WHERE match(body, 'R77');
SELECT id FROM t WHERE multiSearchAny(body, [' R5 ', ' R3000 ']);
SELECT id FROM t WHERE multiSearchAny(body, [' R5 ', 'R3000']);
SELECT id FROM t WHERE multiMatchAny(body, [' R5 ', ' user7 .*']);
SELECT id FROM t WHERE hasToken(folded, 'PANIC');
SELECT id FROM t WHERE hasToken(folded, 'failed');
SELECT id FROM t WHERE hasAnyTokens(folded, ['failed', 'r5']);
SELECT id FROM t WHERE hasAllTokens(folded, 'Failed User4');
SELECT id FROM t WHERE folded ILIKE '%PANIC%';
SELECT id FROM t WHERE folded LIKE '%Panic%';
SELECT id FROM t WHERE folded LIKE '% User3 %';
SELECT id FROM t WHERE grams LIKE '%R123%';
SELECT id FROM t WHERE grams LIKE '%ser3_done%';
SELECT id FROM t WHERE hasToken(grams, 'R5');
SELECT id FROM t WHERE hasAnyTokens(grams, 'Panic');
SELECT id FROM t WHERE startsWith(grams, 'Request R77');
SELECT id FROM t WHERE match(grams, 'disk.ful+');
SELECT id FROM t WHERE sparse LIKE '%Panic: disk%';
SELECT id FROM t WHERE sparse = 'Request R7 from user0 done';
SELECT id FROM t WHERE hasAllTokens(sparse, 'user3 failed');
SELECT id FROM t WHERE endsWith(sparse, 'disk.full');
SELECT id FROM t WHERE hasAnyTokens(spaced, 'disk.full');
SELECT id FROM t WHERE spaced LIKE '% user3 %';
SELECT id FROM t WHERE hasPhrase(spaced, 'Panic disk.full');
SELECT id FROM t WHERE hasAnyTokens(words, '文');
SELECT id FROM t WHERE words LIKE '% disk.full';
SELECT id FROM t WHERE words LIKE '%中%';
SELECT id FROM t WHERE hasAllTokens(words, 'disk');
SELECT id FROM t WHERE hasToken(stemmed, 'failure');
SELECT id FROM t WHERE hasToken(stemmed, 'from');
SELECT id FROM t WHERE hasAllTokens(stemmed, 'from Panicky');
SELECT id FROM t WHERE hasAnyTokens(stemmed, ['user10']);
SELECT id FROM t WHERE hasToken(maybe, 'Panic');
SELECT id FROM t WHERE maybe = 'Request R7 from user0 done';
SELECT id FROM t WHERE host = 'web-3';
SELECT id FROM t WHERE host IN ('web-1', 'web-6');
SELECT id FROM t WHERE host LIKE 'web-3%';
SELECT id FROM t WHERE has(tags, 't17');
SELECT id FROM t WHERE has(tags, '');
SELECT id FROM t WHERE hasAny(tags, ['t17', 'group 3']);
SELECT id FROM t WHERE hasAll(tags, ['t17', 'group 1']);
SELECT id FROM t WHERE hasAll(tags, ['t17', 'group 3']);
SELECT id FROM t WHERE hasAnyTokens(tags, ['t2', 't30']);
SELECT id FROM t WHERE mapContains(m, 'k2');
SELECT id FROM t WHERE mapContainsKey(m, 'k2');
SELECT id FROM t WHERE has(m, 'k5');
SELECT id FROM t WHERE has(mapKeys(m), 'k5');
SELECT id FROM t WHERE mapContainsValue(m, 'value 3');
SELECT id FROM t WHERE mapContainsValueLike(m, '% 3');
SELECT id FROM t WHERE mapContainsKeyLike(m, 'k3%');
SELECT id FROM t WHERE m['k2'] = 'value 6';
SELECT id FROM t WHERE m['k2'] != '';
SELECT id FROM t WHERE m['k2'] = '';
SELECT id FROM t WHERE length(m['k4']) > 2;
SELECT id FROM t WHERE m['k2'] LIKE '% 6';
SELECT id FROM t WHERE m['k2'] IN ('value 5', 'value 12');
SELECT id FROM t WHERE hasAnyTokens(m['k2'], '6') /* inexact */;
SELECT id FROM t WHERE hasAnyTokens(mapValues(m), '6 12');
SELECT id FROM t WHERE hasToken(upper(body), 'PANIC');
SELECT id FROM t WHERE reverse(body) LIKE '%cinaP%';
SELECT id FROM t WHERE hasToken(grams, 'Panic');
SELECT id FROM t WHERE hasTokenOrNull(grams, 'Panic');
SELECT id FROM t WHERE hasToken(spaced, 'Panic');
SELECT id FROM t WHERE hasToken(words, 'Panic');
SELECT id FROM t WHERE hasToken(sparse, 'Panic');
SELECT id FROM t WHERE hasToken(host, 'web');
SELECT id FROM t WHERE hasToken(body, '');
SELECT id FROM t WHERE matchPhrase(body, 'failed badly');
SELECT id FROM t WHERE hasAnyTokens(body, 'Panic', 'splitByNonAlpha') /* inexact */;
SELECT id FROM t WHERE hasAnyTokens(grams, 'R5');
SELECT id FROM t WHERE hasAllTokens(grams, 'R5');
SELECT id FROM t WHERE hasPhrase(grams, 'R5');
SELECT id FROM t WHERE startsWith(words, '中');
SELECT id FROM t WHERE words LIKE '%disk.%';
SELECT id FROM t WHERE host LIKE '%web3%';
SELECT id FROM t WHERE has(['R7', 'R3001'], body);
SELECT id FROM t WHERE hasAny(['t17'], tags);
SELECT id FROM t WHERE grams = 'R5';
SELECT id FROM t WHERE hasToken(m['k2'], '6');
SELECT id FROM t WHERE lower(folded) LIKE '% user3 %';
SELECT id FROM t WHERE hasToken(lower(folded), 'panic');
