// A whole server, with the same flags, YAML, admin port and signals as weftd.
#include <string>

#include <weft/server.hpp>

int main(int argc, char** argv) {
  weft::App app;
  app.get("/hello/{name}", [](weft::Request& request, weft::Response& response) {
    response.text("Hello, " + std::string(request.param("name")));
  });
  return app.main(argc, argv);
}
