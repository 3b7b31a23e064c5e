#include "lib/table/discovery.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace parts {

std::string Mutation::read_commands() const {
    constexpr std::string_view label = "\ncommands: ";
    const std::string text = file.read();
    const size_t at = text.find(label);
    if (at == std::string::npos)
        throw Error::damaged("the mutation has no commands", "restore the file, or remove it to cancel the mutation")
            .in(file.path);
    const size_t start = at + label.size();
    return text.substr(start, text.find('\n', start) - start);
}

std::vector<PartPlace> FoundTable::selected_places() const {
    std::vector<PartPlace> places;
    for (const FoundPart& part : parts)
        if (part.selected)
            places.push_back(part.place);
    return places;
}

bool FoundTable::server_is_running() const {
    if (data_root.empty() || is_snapshot)
        return false;
    const int status = open((data_root + "/status").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (status < 0)
        return errno != ENOENT;
    const bool is_locked = flock(status, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(status);
    return is_locked;
}

bool FoundTable::is_encrypted() const {
    return std::ranges::any_of(data_paths,
                               [](const DataPath& data_path) { return data_path.storage.traits().is_encrypted; });
}

std::vector<std::pair<const FoundPart*, const FoundPart*>> FoundTable::parts_on_two_disks() const {
    std::vector<std::pair<const FoundPart*, const FoundPart*>> twins;
    std::map<std::string_view, const FoundPart*> active;
    for (const FoundPart& part : parts)
        if (data_paths.size() > 1 && part.state == PartState::active)
            active[part.entry] = &part;
    for (const FoundPart& part : parts)
        if (const auto twin = active.find(part.entry); twin != active.end() && part.state == PartState::covered)
            twins.emplace_back(twin->second, &part);
    return twins;
}

bool have_equal_checksums(const FoundPart& first, const FoundPart& second) {
    const auto checksums_of = [](const FoundPart& part) { return load_part(part.place).checksums.files(); };
    return checksums_of(first) == checksums_of(second);
}

} // namespace parts
