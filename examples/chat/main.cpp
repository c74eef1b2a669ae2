// A chat room: sign-in, photo uploads, live messages, and its history over Connect.
#include <boost/locale/encoding_utf.hpp>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <random>
#include <weft/json.hpp>
#include <weft/server.hpp>

#include "chat.weft.h"

using namespace chat::v1;
using weft::Request;
using weft::Response;

namespace {

struct User {
  std::string name;
};

std::string unguessable() {
  std::random_device random;
  std::string digits;
  while (digits.size() < 40) digits += std::to_string(random());
  return digits;
}

class Room : public Chat::Service {
 public:
  void sign_in(Request& request, Response& response) {
    const std::string name = request.form("name").value_or("");
    if (name.empty() || name.size() > 40 || boost::locale::conv::utf_to_utf<char>(name) != name)
      throw weft::Error(400, "a name has 1 to 40 bytes of UTF-8");
    const std::string token = unguessable();
    const std::scoped_lock lock(lock_);
    if (sessions_.size() >= 100'000) sessions_.erase(sessions_.begin());
    sessions_[token] = name;
    response.set_cookie("session", token).status(204);
  }

  User user_of(const Request& request) {
    const std::scoped_lock lock(lock_);
    const auto session = sessions_.find(std::string(request.cookie("session").value_or("")));
    if (session == sessions_.end()) throw weft::Error(401, "sign in first");
    return {session->second};
  }

  void post(const User& user, std::string_view text, const std::string& photo = {}) {
    const std::scoped_lock lock(lock_);
    if (posts_.size() == 100) posts_.pop_front();
    Post& post = posts_.emplace_back();
    post.set_user(user.name);
    post.set_text(std::string(text));
    post.set_photo(photo);
    live.publish(
        serialize(boost::json::object{{"user", user.name}, {"text", text}, {"photo", photo}}));
  }

  Posts History(weft::rpc::Context& /*context*/, const HistoryRequest& /*request*/) override {
    const std::scoped_lock lock(lock_);
    Posts reply;
    reply.mutable_posts()->Add(posts_.begin(), posts_.end());
    return reply;
  }

  weft::Broadcast live;

 private:
  weft::Mutex lock_;  // Guards the rest.
  std::map<std::string, std::string> sessions_;
  std::deque<Post> posts_;
};

// The name is ours, so that no upload can replace another or be served as a page.
std::string save(weft::Part& part) {
  const bool is_png = part.content_type() == "image/png";
  if (!is_png && part.content_type() != "image/jpeg")
    throw weft::Error(415, "send a PNG or a JPEG");
  const std::string path = "photos/" + unguessable() + (is_png ? ".png" : ".jpg");
  const std::string photo = part.body();  // At most the limit on a body. A broken upload throws.
  if (!(std::ofstream(path, std::ios::binary) << photo).flush())
    throw std::runtime_error("cannot write " + path);
  return '/' + path;
}

}  // namespace

int main(int argc, char** argv) {
  Room room;
  weft::App app;
  std::filesystem::create_directory("photos");
  app.get("/*", weft::files("public"));
  app.post("/sign-in", std::bind_front(&Room::sign_in, &room));

  weft::Routes& members = app.group("").use([&](Request& request, Response&, weft::Next next) {
    request.set(room.user_of(request));
    next();
  });
  members.add(room);
  members.get("/photos/*", weft::files("photos"));
  members.post("/photos", [&](Request& request, Response& response) {
    while (std::optional<weft::Part> part = request.next_part({.max_parts = 10}))
      room.post(request.get<User>(), "", save(*part));
    response.status(204);
  });
  members
      .websocket("/live",
                 [&](Request& request, weft::WebSocket& socket) {
                   const auto subscription = room.live.subscribe(socket);
                   while (std::optional<weft::Message> message = socket.read())
                     room.post(request.get<User>(), message->text());
                 })
      .max_message_size(4096);
  return app.main(argc, argv);
}
