#include "lib/expr/functions/families.h"
#include "lib/expr/text_parser.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace parts {
namespace {

using Url = std::string_view;
constexpr size_t url_npos = Url::npos;
constexpr Url never_in_host = " \t<>%{}|\\^~[];=&";

/// The rest from `at`, or nothing if that lies past the end.
Url url_from(Url url, size_t at) {
    return url.substr(std::min(at, url.size()));
}

size_t scheme_length(Url url) {
    const auto in_scheme = [](unsigned char c) { return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '.'; };
    return static_cast<size_t>(std::ranges::find_if_not(url, in_scheme) - url.begin());
}

Url url_protocol(Url url) {
    const size_t length = scheme_length(url);
    const bool valid = length != 0 && std::isalpha(static_cast<unsigned char>(url[0])) != 0;
    return valid && length + 4 <= url.size() && url[length] == ':' ? url.substr(0, length) : Url();
}

/// Empty unless it has a dot that something follows.
Url url_host(Url url) {
    if (url.starts_with("//"))
        url.remove_prefix(2);
    else if (const size_t length = 1 + scheme_length(url_from(url, 1));
             url_from(url.substr(0, 16), length).starts_with("://"))
        url.remove_prefix(length + 3);
    const Url authority = url.substr(0, url.find_first_of(":/?#"));
    if (authority.find_first_of(never_in_host) != url_npos || authority.find('.') == url_npos ||
        authority.ends_with('.'))
        return {};
    return authority.substr(authority.rfind('@') + 1);
}

Url url_host_without_www(Url url) {
    const Url host = url_host(url);
    return host.substr(host.size() > 4 && host.starts_with("www.") ? 4 : 0);
}

Url url_top_level_domain(Url url) {
    const Url host = url_host(url);
    const Url last = host.find('.') == url_npos ? Url() : host.substr(host.rfind('.') + 1);
    return last.empty() || last[0] <= '9' ? Url() : last;
}

Url url_full_path(Url url) {
    const Url rest = url_from(url, url.find('/'));
    return rest.starts_with("//") ? url_from(rest, rest.find('/', 2)) : rest;
}

Url before_query(Url url) {
    return url.substr(0, url.find_first_of("?#"));
}

Url before_fragment(Url url) {
    return url.substr(0, url.find('#'));
}

Url after_question_mark(Url url) {
    return url_from(url_from(url, url.find('?')), 1);
}

Url url_query_and_fragment(Url url) {
    return url.find('?') != url_npos ? after_question_mark(url) : url_from(url, url.find('#'));
}

/// The label before the last, or before the last two where they are like "co.uk", and all that follows it.
Url url_significant_domain(Url url) {
    static constexpr auto generic = std::to_array<Url>({"com", "net", "org", "co", "biz", "gov", "mil", "edu"});
    const Url host = url_host(url);
    const auto label_start = [host](size_t next) { return next < 2 ? 0 : host.rfind('.', next - 2) + 1; };
    const size_t last = host.rfind('.') + 1;
    const size_t second = label_start(last);
    const bool is_generic = last != 0 && std::ranges::count(generic, host.substr(second, last - 1 - second)) != 0;
    return host.substr(is_generic ? label_start(second) : second);
}

Binder url_part(Url (*part)(Url)) {
    return [part](const Call& call) {
        call.require(call[0].id == TypeId::String);
        return string_function(
            [part](const Operands& in, size_t i, Bytes& out) { put_bytes(out, part(in[0].text(i))); });
    };
}

BoundFunction bind_cut_query(const Call& call) {
    call.require(call[0].id == TypeId::String);
    return string_function([](const Operands& in, size_t i, Bytes& out) {
        const Url url = in[0].text(i);
        put_bytes(out, url.substr(0, url.find('?')));
        put_bytes(out, url_from(url, url.find('#', url.find('?'))));
    });
}

BoundFunction bind_url_parameter(const Call& call) {
    call.require(call[0].id == TypeId::String);
    return string_function([wanted = call.text(1) + "="](const Operands& in, size_t i, Bytes& out) {
        const Url url = url_from(in[0].text(i), in[0].text(i).find_first_of("?#"));
        for (size_t at = 0; (at = url.find(wanted, at + 1)) != url_npos;) {
            if (Url("?#&").find(url[at - 1]) != url_npos) {
                const Url value = url.substr(at + wanted.size());
                return put_bytes(out, value.substr(0, value.find_first_of("&#")));
            }
        }
    });
}

Binder url_decoder(bool plus_is_space) {
    return [plus_is_space](const Call& call) {
        call.require(call[0].id == TypeId::String);
        return string_function([plus_is_space](const Operands& in, size_t i, Bytes& out) {
            for (Url rest = in[0].text(i); !rest.empty();) {
                const bool escape = rest[0] == '%' && rest.size() >= 3;
                const Url piece = rest.substr(0, escape ? 3 : 1);
                if (escape && hex_digit_value(rest[1]) >= 0 && hex_digit_value(rest[2]) >= 0)
                    out.push_back(static_cast<char>(hex_digit_value(rest[1]) * 16 + hex_digit_value(rest[2])));
                else
                    put_bytes(out, plus_is_space && piece == "+" ? " " : piece);
                rest.remove_prefix(piece.size());
            }
        });
    };
}

} // namespace

Functions url_functions() {
    return {
        {"protocol", 1, 1, url_part(url_protocol)},
        {"domain", 1, 1, url_part(url_host)},
        {"domainWithoutWWW", 1, 1, url_part(url_host_without_www)},
        {"topLevelDomain", 1, 1, url_part(url_top_level_domain)},
        {"path", 1, 1, url_part([](Url url) { return before_query(url_full_path(url)); })},
        {"pathFull", 1, 1, url_part(url_full_path)},
        {"queryString", 1, 1, url_part([](Url url) { return before_fragment(after_question_mark(url)); })},
        {"firstSignificantSubdomain", 1, 1, formula("splitByChar('.', cutToFirstSignificantSubdomainWithWWW(_1))[1]")},
        {"cutToFirstSignificantSubdomainWithWWW", 1, 1, url_part(url_significant_domain)},
        {"cutToFirstSignificantSubdomain", 1, 1,
         formula("cutToFirstSignificantSubdomainWithWWW(domainWithoutWWW(_1))")},
        {"queryStringAndFragment", 1, 1, url_part(url_query_and_fragment)},
        {"fragment", 1, 1, url_part([](Url url) { return url_from(url_from(url, url.find('#')), 1); })},
        {"basename", 1, 1, url_part([](Url url) { return url.substr(url.find_last_of("/\\") + 1); })},
        {"cutQueryString", 1, 1, bind_cut_query},
        {"cutFragment", 1, 1, url_part(before_fragment)},
        {"cutQueryStringAndFragment", 1, 1,
         url_part([](Url url) { return url.substr(0, url.find(url.find('?') != url_npos ? '?' : '#')); })},
        {"extractURLParameter", 2, 2, bind_url_parameter},
        {"decodeURLComponent", 1, 1, url_decoder(false)},
        {"decodeURLFormComponent", 1, 1, url_decoder(true)},
    };
}

} // namespace parts
