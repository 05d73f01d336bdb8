@tool
extends "link.gd"
## The socket of an editor that outlives its hosts. It listens, and is never ended by a hang-up.
##
## What is logged waits here for the next reply, so the editor never blocks on a host that is idle.

const MAX_WAITING: int = 10000
const SECRET_BYTES: int = 32
const GREETING_MSEC: int = 2000

var host_secret: String = Crypto.new().generate_random_bytes(SECRET_BYTES).hex_encode()

var _server: TCPServer = TCPServer.new()
# Those who have yet to show the secret, and until when they may.
var _callers: Dictionary[StreamPeerTCP, int] = {}
var _waiting: Array[Array] = []


func _init() -> void:
	if _server.listen(0, "127.0.0.1") != OK:
		push_error("gdpilot cannot listen on loopback.")


func port() -> int:
	return _server.get_local_port()


func is_open() -> bool:
	return _peer.poll() == OK and _peer.get_status() == StreamPeerTCP.STATUS_CONNECTED


## The system keeps only a few callers waiting, and the next would take the editor for gone.
func take_callers() -> void:
	while _server.is_connection_available():
		_callers[_server.take_connection()] = Time.get_ticks_msec() + GREETING_MSEC


## Whether a new host has taken the place of the last.
func admit() -> bool:
	for caller: StreamPeerTCP in _callers.keys():
		var is_there: bool = caller.poll() == OK and caller.get_status() == caller.STATUS_CONNECTED
		var has_spoken: bool = is_there and caller.get_available_bytes() >= host_secret.length()
		if is_there and not has_spoken and Time.get_ticks_msec() < _callers[caller]:
			continue
		if _callers.erase(caller) and has_spoken:
			if caller.get_string(host_secret.length()) == host_secret:
				_peer = caller
				_peer.set_no_delay(true)
				return true
	return false


func send(message: Array) -> void:
	var logged: Array[Array] = []
	var is_log: bool = message[0] in ["print", "error"]
	_sending.lock()
	if is_log:
		_waiting.append(message)
		if _waiting.size() >= 2 * MAX_WAITING:
			_waiting = _waiting.slice(MAX_WAITING)
	elif message[0] == "reply":
		logged = _waiting
		_waiting = []
	_sending.unlock()
	if not is_log:
		for entry: Array in logged + [message]:
			super(entry)


func has_message() -> bool:
	return is_open() and _peer.get_available_bytes() > 0


func awaits_message(patience_msec: int) -> bool:
	var give_up_at: int = Time.get_ticks_msec() + patience_msec
	while is_open() and not has_message() and Time.get_ticks_msec() < give_up_at:
		OS.delay_usec(20)
	return has_message()


func receive() -> Array:
	var header: PackedByteArray = _read(4)
	var body: PackedByteArray = _read(header.decode_u32(0)) if header.size() == 4 else header
	return bytes_to_var(body) if body.size() > 4 else ["done"]


func close() -> void:
	_server.stop()
	_hang_up()


func _read(size: int) -> PackedByteArray:
	var result: Array = _peer.get_data(size)
	return result[1] if result[0] == OK else PackedByteArray()


func _hang_up() -> void:
	_peer.disconnect_from_host()
