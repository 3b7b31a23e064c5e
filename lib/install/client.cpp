#include "lib/install/client.h"

#include "formats/base/quoting.h"
#include "lib/install/file_tree.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace parts {
namespace {

constexpr size_t longest_complaint = 600;
constexpr const char* client_remedy = "give a command that reaches this server with --client, as in "
                                      "--client 'clickhouse-client --port 9001 --user admin'";

std::vector<std::string> split_words(std::string_view command) {
    std::vector<std::string> words;
    bool is_in_word = false;
    char open_quote = 0;
    for (size_t i = 0; i < command.size(); ++i) {
        const char c = command[i];
        if (open_quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
            is_in_word = false;
            continue;
        }
        if (!std::exchange(is_in_word, true))
            words.emplace_back();
        const bool escapes =
            c == '\\' && i + 1 < command.size() &&
            (open_quote == 0 ||
             (open_quote == '"' && std::string_view("\"\\$`").find(command[i + 1]) != std::string_view::npos));
        if (escapes)
            words.back() += command[++i];
        else if (c == open_quote || (open_quote == 0 && (c == '\'' || c == '"')))
            open_quote = open_quote == 0 ? c : '\0';
        else
            words.back() += c;
    }
    if (open_quote != 0 || words.empty())
        throw Error::usage("--client takes a command, with each quote closed");
    return words;
}

/// TabSeparated escapes a value as SQL does a string.
Client::Row split_fields(std::string_view line) {
    Client::Row fields;
    for (size_t begin = 0, end = 0; begin <= line.size(); begin = end + 1) {
        end = std::min(line.find('\t', begin), line.size());
        size_t position = 0;
        fields.push_back(unquote('\'' + std::string(line.substr(begin, end - begin)) + '\'', position));
    }
    return fields;
}

std::string text_in(const OpenPath& file) {
    std::string text(lseek(file.descriptor(), 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(pread(file.descriptor(), text.data(), text.size(), 0), 0));
    return text;
}

} // namespace

Client::Client(const std::string& command) : words_(split_words(command)) {}

std::vector<Client::Row> Client::select(const std::string& sql, size_t columns) const {
    const std::string text = run(sql, false);
    std::vector<Row> rows;
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
        end = std::min(text.find('\n', begin), text.size());
        // A client that runs through a terminal, as with docker exec -t, ends its lines with CRLF.
        const size_t length = end - begin - (end > begin && text[end - 1] == '\r' ? 1 : 0);
        if (rows.emplace_back(split_fields(std::string_view(text).substr(begin, length))).size() != columns)
            throw Error::unreadable(words_.front() + " did not print TabSeparated rows for: " + sql,
                                    "add --format TabSeparated to the command of --client");
    }
    return rows;
}

std::vector<std::string> Client::select_column(const std::string& sql) const {
    std::vector<std::string> values;
    for (Row& row : select(sql, 1))
        values.push_back(std::move(row.front()));
    return values;
}

void Client::execute(const std::string& sql) const {
    static_cast<void>(run(sql, true));
}

std::string Client::run(const std::string& sql, bool is_shielded) const {
    std::vector<std::string> words = words_;
    words.insert(words.end(), {"--query", sql});
    std::vector<char*> arguments;
    for (std::string& word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    const OpenPath output(memfd_create("output", MFD_CLOEXEC));
    const OpenPath complaint(memfd_create("complaint", MFD_CLOEXEC));
    if (!output.is_open() || !complaint.is_open())
        throw failed_to("take the client's output", words_.front());
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, complaint.descriptor(), STDERR_FILENO);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        sigaddset(&blocked, signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, is_shielded ? POSIX_SPAWN_SETSIGMASK : 0);
    pid_t child = 0;
    const int failure = posix_spawnp(&child, arguments.front(), &files, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0)
        throw Error::unreadable("a server is running, and its client " + words_.front() +
                                    " cannot be started: " + std::generic_category().message(failure),
                                client_remedy);

    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status == 0)
        return text_in(output);
    std::string said = text_in(complaint).substr(0, longest_complaint);
    said.erase(said.find_last_not_of(" \r\n") + 1);
    throw Error::unreadable("the client failed on " + sql + (said.empty() ? "" : ": " + said), client_remedy);
}

} // namespace parts
