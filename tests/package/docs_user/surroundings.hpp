// What the fragments in the docs take for granted.
#pragma once

#include <gtest/gtest.h>
#include <hiredis/hiredis.h>
#include <postgresql/libpq-fe.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fstream>
#include <iostream>
#include <weft/json.hpp>
#include <weft/net/tcp.hpp>
#include <weft/net/use_task.hpp>
#include <weft/server.hpp>

#include "greeter.weft.h"

namespace asio = boost::asio;
using namespace std::chrono_literals;
using greeter::v1::Greeting;
using Line = std::string;

struct Pool {
  explicit Pool(const std::string& url);
  bool healthy();
  void close();
};

extern weft::App app;
extern weft::Request request;
extern weft::Response response;
extern weft::Handler show, upload;
extern weft::Middleware sign_in;
extern weft::Channel<std::string> events, lines;
extern weft::Broadcast room;
extern weft::WebSocketHandler chat;
extern std::vector<Line> batch;
extern std::string url, token, reply, card, payment;
extern int id;
extern PGconn* postgres;
extern redisContext* cache;
extern greeter::v1::Greeter::Service greetings;
extern greeter::v1::Name name, retry_info;

void save(const std::vector<Line>& batch);
void charge(const std::string& card);
void record(const std::string& payment);
void expire_orders(Pool& pool);
