#include "lib/expr/time_zone.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"

#include <absl/time/time.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <map>
#include <mutex>
#include <numeric>

// Must agree with ClickHouse's DateLUTImpl.

namespace parts {

namespace {

constexpr const char* system_file = "/etc/localtime";

std::string this_machines_zone_name() {
    const char* variable = std::getenv("TZ");
    const std::string name = variable != nullptr ? variable : system_file;
    return name.substr(name.starts_with(':') ? 1 : 0);
}

/// Abseil's own function answers UTC where the zone's file is missing.
absl::TimeZone this_machines_zone() {
    const std::string name = this_machines_zone_name();
    std::error_code ignored;
    const bool names_none =
        name.empty() || (name == system_file && !exists(std::filesystem::symlink_status(name, ignored)));
    absl::TimeZone zone = absl::UTCTimeZone();
    if (!names_none && !LoadTimeZone(name, &zone))
        throw Error::usage("this machine's time zone " + quote(name) + " has no zone file",
                           "name the server's zone with --timezone, and install the tzdata package");
    return zone;
}

} // namespace

std::string TimeZone::name_of(const ExprContext& context) {
    std::string name = context.timezone.empty() ? this_machines_zone_name() : context.timezone;
    if (!name.starts_with('/'))
        return name.empty() ? "UTC" : name;
    std::error_code missing;
    name = std::filesystem::canonical(name, missing);
    constexpr std::string_view folder = "zoneinfo/";
    const size_t at = name.find(folder);
    return missing ? "UTC" : name.substr(at == std::string::npos ? 0 : at + folder.size());
}

TimeZone::TimeZone(const std::string& name) {
    absl::TimeZone zone;
    if (name.empty())
        zone = this_machines_zone();
    else if (name.front() == '/' || name.find("..") != std::string::npos || !LoadTimeZone(name, &zone))
        throw Error::usage("unknown time zone " + quote(name), "check its spelling, or install the tzdata package");

    // ClickHouse's calendar spans 1900 to 2299.
    absl::Time time = absl::FromCivil(absl::CivilYear(1900), absl::UTCTimeZone());
    constexpr int64_t always = std::numeric_limits<int64_t>::min();
    periods_.push_back({always, always, zone.At(time).offset});
    absl::TimeZone::CivilTransition change;
    while (zone.NextTransition(time, &change) && change.to.year() < 2300) {
        time = zone.At(change.to).trans;
        const int64_t start = absl::ToUnixSeconds(time);
        periods_.push_back({start, start + periods_.back().offset, zone.At(time).offset});
    }
    for (const Period* period = &period_at(0); period <= &periods_.back(); ++period)
        offset_divisor_ = std::gcd(offset_divisor_, period->offset);
}

const TimeZone& TimeZone::named(const std::string& name) {
    static std::mutex mutex;
    static std::map<std::string, TimeZone> zones;
    const std::lock_guard lock(mutex);
    const auto found = zones.find(name);
    return (found != zones.end() ? found : zones.emplace(name, TimeZone(name)).first)->second;
}

const TimeZone& TimeZone::of(const Type& type, const ExprContext& context) {
    return named(type.timezone.empty() ? context.timezone : type.timezone);
}

const TimeZone::Period& TimeZone::period_at(int64_t time) const {
    return *(std::ranges::upper_bound(periods_, time, {}, &Period::start) - 1);
}

const TimeZone::Period& TimeZone::period_at_local(int64_t local) const {
    return *(std::ranges::upper_bound(periods_, local, {}, &Period::local_start) - 1);
}

int64_t TimeZone::first_time_at(int64_t local) const {
    const Period& period = period_at_local(local);
    return std::max(period.start, local - period.offset);
}

} // namespace parts
