@tool
extends RefCounted
## The file half of a step in the editor's undo history, which must work with no host connected.

const SETTINGS: String = "res://project.godot"
const OWNER_ONLY: int = FileAccess.UNIX_READ_OWNER | FileAccess.UNIX_WRITE_OWNER


## Takes all of the steps or none. `reversal` holds their opposites, last first.
func take(steps: Array, reversal: Array) -> bool:
	for i: int in steps.size():
		if not _take(steps, i):
			for j: int in range(steps.size() - i, steps.size()):
				if not _take(reversal, j):
					push_error("gdpilot could not put %s back." % reversal[j][1][0])
			return false
	return true


## Null stands for no file. It refuses unless the file holds `before`.
func write(path: String, before: Variant, after: Variant) -> bool:
	if not holds(path, before):
		return false
	if after == null:
		return DirAccess.remove_absolute(path) == OK
	var bytes: PackedByteArray = after
	return make_folder(path.get_base_dir()) and replace(path, bytes, false)


func move(from: String, to: String) -> bool:
	var is_taken: bool = FileAccess.file_exists(to) or DirAccess.dir_exists_absolute(to)
	return not is_taken and DirAccess.rename_absolute(from, to) == OK


func make_folder(path: String) -> bool:
	return DirAccess.make_dir_recursive_absolute(path) == OK


## A folder that is not empty stays, which is no failure.
func remove_folder(path: String) -> bool:
	return DirAccess.remove_absolute(path) == OK or true


func set_mode(path: String, mode: int) -> bool:
	return FileAccess.set_unix_permissions(path, mode) == OK


static func holds(path: String, bytes: Variant) -> bool:
	if not FileAccess.file_exists(path):
		return bytes == null
	return bytes != null and FileAccess.get_file_as_bytes(path) == bytes


## The file is always wholly old or wholly new.
static func replace(path: String, bytes: PackedByteArray, is_private: bool) -> bool:
	var draft: String = path.get_base_dir().path_join(".gdpilot-%d" % OS.get_process_id())
	var file: FileAccess = FileAccess.open(draft, FileAccess.WRITE)
	if file == null:
		return false
	# The editor itself writes beside the name that it is given, and renames on closing.
	file.close()
	if is_private and OS.get_name() != "Windows":
		if FileAccess.set_unix_permissions(draft, OWNER_ONLY) != OK:
			return false
	file = FileAccess.open(draft, FileAccess.READ_WRITE)
	var is_written: bool = file != null and file.store_buffer(bytes)
	file = null
	return is_written and DirAccess.rename_absolute(draft, path) == OK


## Leaves project.godot with these bytes, and the editor believing that it saved them. It compares
## times in whole seconds, and would otherwise ask whether to reload.
static func keep_settings(bytes: PackedByteArray) -> void:
	for attempt: int in 3:
		var saved_at: int = FileAccess.get_modified_time(SETTINGS) if ProjectSettings.save() == OK else 0
		if replace(SETTINGS, bytes, false) and FileAccess.get_modified_time(SETTINGS) == saved_at:
			return


func _take(steps: Array, index: int) -> bool:
	var method: String = steps[index][0]
	var arguments: Array = steps[index][1]
	return callv(method, arguments)
