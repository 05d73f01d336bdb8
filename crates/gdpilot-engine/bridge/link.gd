@tool
extends RefCounted
## The socket to the host. Each message is an Array, sent as a length and a binary Variant.

const CONNECT_MSEC: int = 10000
const LINGER_USEC: int = 80
const RESTS_AFTER_A_MISS: int = 4

var _peer: StreamPeerTCP = StreamPeerTCP.new()
# The log is written from any thread.
var _sending: Mutex = Mutex.new()
var _rests: int = 0


func _init(port: int) -> void:
	var give_up_at: int = Time.get_ticks_msec() + CONNECT_MSEC
	if _peer.connect_to_host("127.0.0.1", port) != OK:
		_hang_up()
	while _peer.poll() == OK and _peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		if Time.get_ticks_msec() > give_up_at:
			break
		OS.delay_usec(100)
	if _peer.get_status() != StreamPeerTCP.STATUS_CONNECTED:
		_hang_up()
	_peer.set_no_delay(true)


func send(message: Array) -> void:
	var body: PackedByteArray = var_to_bytes(message)
	if body.is_empty():
		# A container that holds itself cannot be encoded. The host still needs its answer.
		body = var_to_bytes(["reply"])
	var header: PackedByteArray = PackedInt32Array([body.size()]).to_byte_array()
	_sending.lock()
	var error: Error = _peer.put_data(header + body)
	_sending.unlock()
	if error != OK:
		_hang_up()


func has_message() -> bool:
	if _peer.poll() != OK or _peer.get_status() != StreamPeerTCP.STATUS_CONNECTED:
		_hang_up()
	return _peer.get_available_bytes() > 0


## Stays awake for a moment, in which a command's next call comes. Waking would take longer.
func linger() -> void:
	_rests -= 1
	if _rests >= 0:
		return
	var give_up_at: int = Time.get_ticks_usec() + LINGER_USEC
	while _peer.get_available_bytes() == 0:
		if Time.get_ticks_usec() > give_up_at:
			# The host may be waiting for this very core.
			_rests = RESTS_AFTER_A_MISS
			return


## Blocks until a whole message has come.
func receive() -> Array:
	return bytes_to_var(_read(_read(4).decode_u32(0)))


func _read(size: int) -> PackedByteArray:
	var result: Array = _peer.get_data(size)
	if result[0] != OK:
		_hang_up()
	return result[1]


# Nobody is left to end this process, and a polite quit would run project code that may hang.
func _hang_up() -> void:
	if OS.kill(OS.get_process_id()) != OK:
		OS.crash("The gdpilot host is gone.")
