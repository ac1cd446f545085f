"""What a column's name suggests about its role. A name alone never decides a check."""

import re

from ganeum.tables.name_hints import split_words

SUBJECT_WORDS = (
    "patient|subject|subj|participant|respondent|person|individual|student|pupil|user|customer"
    "|client|member|employee|player|speaker|writer|author|driver|donor|animal|mouse|rat|cow|chick"
    "|panell?ist|contestant|athlete|volunteer|rater|annotator"
    "|환자|피험자|대상자|참가자|참여자|응답자|학생|사용자|이용자|고객|회원|직원|사원|선수|화자|개체"
)
ENTITY_WORDS = (
    f"{SUBJECT_WORDS}|household|family|account|case|order|ticket|device|session|serial|가구|주문|계좌"
    r"|\b(pat|pt|cust|emp|fam|hh|study)"
)
ID_WORDS = "id|uid|uuid|guid|identifier|아이디|식별자"
NUMBER_WORDS = "no|nr|num|number|#|code|key|번호|코드"
CATEGORY_WORDS = (
    "city|town|region|state|province|country|county|district|area|zone|zip|zipcode|postcode|postal"
    "|neighbou?rhood|category|cat|type|class|kind|status|brand|genre|colou?r|job|occupation"
    "|department|grade|level|channel|source|method|weather|season|month|weekday|hour"
    "|hometown|location|nation|nationality|industry|species"
)
KOREAN_CATEGORY_WORDS = (
    "도시|지역|시도|시군구|국가|행정동|법정동|우편|분류|유형|종류|상태|브랜드|직업|부서|등급"
    "|거주지|주소|국적|업종"
)
MEASURE_WORDS = (
    "year|yr|age|score|marks?|points|grade|rating|reason|status|hours|minutes|dose|dist|distance"
    "|temp|temperature|speed|height|weight|length|size|price|amount|total"
)
KOREAN_MEASURE_WORDS = (
    "연도|년도|^년$|나이|연령|점수|성적|학점|등급|사유|상태"
    "|시간|온도|기온|거리|속도|길이|무게|가격|금액"
)

SUBJECT_PATTERN = re.compile(
    rf"({SUBJECT_WORDS}) ?(name|명|이름)?|학번|사번|mrn|id"
    rf"|.*({ENTITY_WORDS}) ?({ID_WORDS}|{NUMBER_WORDS})|({ID_WORDS}) ({ENTITY_WORDS})"
)
ID_PATTERN = re.compile(
    rf"(.*[ 가-힣])?({ID_WORDS})|({ID_WORDS}) .*|.*(아이디|식별자)"
    r"|(.* )?[hps]id|(full )?name|이름|성명"
)
NUMBERING_PATTERN = re.compile(rf"(.*[ 가-힣])?({NUMBER_WORDS})|index|idx|row|unnamed 0|순번|연번")
CATEGORY_PATTERN = re.compile(rf"\b({CATEGORY_WORDS})\b|{KOREAN_CATEGORY_WORDS}")
MEASURE_PATTERN = re.compile(rf"\b({MEASURE_WORDS})\b|{KOREAN_MEASURE_WORDS}")


def suggests_subject(name: str) -> bool:
    return bool(SUBJECT_PATTERN.fullmatch(split_words(name)))


def suggests_id(name: str) -> bool:
    return suggests_subject(name) or bool(ID_PATTERN.fullmatch(split_words(name)))


def suggests_numbering(name: str) -> bool:
    """`visit no` may be a count, so this is evidence only if no value repeats."""
    return bool(NUMBERING_PATTERN.fullmatch(split_words(name)))


def suggests_category(name: str) -> bool:
    return not suggests_subject(name) and bool(CATEGORY_PATTERN.search(split_words(name)))


def suggests_measure(name: str) -> bool:
    """Return whether `name` denotes a measurement or an outcome, which never identifies a row."""
    return not suggests_id(name) and bool(MEASURE_PATTERN.search(split_words(name)))


def suggests_year(name: str) -> bool:
    return split_words(name) in ("year", "yr", "연도", "년도", "년")
