# A rank that speaks PMI-1 to covey-helper. It prints what it is told. Rank 0 puts a long value that the last rank gets.
set -eu
exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
ask() {
	echo "cmd=$*" >&"$PMI_FD"
	read -r -u "$PMI_FD" reply
	[[ $reply == *" rc=0"* ]] || { echo "$1 gave $reply" >&2; exit 1; }
}

ask init pmi_version=1 pmi_subversion=1
[[ $reply =~ ranks=([0-9]+) ]]
last=$((BASH_REMATCH[1] - 1))
echo "$reply"
ask get key=PMI_process_mapping
echo "$reply"

if [ "$PMI_RANK" = 0 ]; then
	for piece in $(head -c 210000 /dev/urandom | base64 -w 4000 | tr +/ -_); do
		ask put key=covey-long-0 "value=$piece!"
	done
	ask put key=covey-long-0 value=end
fi

# A launcher would signal all of the rank's processes.
for process in /proc/[0-9]*; do
	if [[ $process/fd/2 -ef /proc/$$/fd/2 && $(<"$process/comm") == covey-helper ]]; then
		helper=${process#/proc/}
	fi
done
kill -TERM "$helper"
kill -USR1 "$helper"

ask barrier_in
if [ "$PMI_RANK" = $last ]; then
	ask get key=covey-long-0~4
	[[ $reply == *end ]]
fi
ask barrier_in
ask finalize
