# fish completion for cronwise, made by `cronwise completion fish`.

# Sets the command that the cursor is in, and the arguments that it has so far.
function __cronwise_parse
    set -g __cronwise_command cronwise
    set -g __cronwise_arguments
    set -l option
    set -l dashes
    for word in (commandline -opc)[2..]
        if set -q option[1]
            set option
        else if not set -q dashes[1]; and string match -qr -- '^-.' $word
            test "$word" = --; and set dashes yes
            contains -- "$__cronwise_command:$word" $__cronwise_take_values; and set option $word
        else if contains -- $__cronwise_command $__cronwise_groups
            test "$word" = help; or set __cronwise_command "$__cronwise_command $word"
        else
            set -a __cronwise_arguments $word
        end
    end
end

# Takes a command and, optionally, a test of how many arguments it has, such as `-eq 0`.
function __cronwise_at
    __cronwise_parse
    test "$__cronwise_command" = "$argv[1]"; or return 1
    not set -q argv[2]; or test (count $__cronwise_arguments) $argv[2..3]
end

# Takes a source of values and, for an argument, its position.
function __cronwise_offer -a source position
    set -l token (commandline -ct | string replace -r -- '^--[^=]*=' '')
    switch $source
        case jobs tags resources groups zones
            set -l program (commandline -opc | string replace -r -- '^~/' "$HOME/")[1]
            command -q -- $program; or set program cronwise # It was an alias.
            command -q -- $program; or return
            set -l prefix (string unescape -- "$token")
            command $program __words $source "$prefix" 2>/dev/null
        case folders
            __fish_complete_directories "$token" ''
        case files
            __fish_complete_path "$token"
        case programs
            complete -C "$token"
        case command
            __cronwise_parse
            set -l line (string escape -- $__cronwise_arguments[(math $position + 1)..]) "$token"
            complete -C "$line"
    end
end

complete -c cronwise -f
set -g __cronwise_groups 'cronwise' 'cronwise notify' 'cronwise resource' 'cronwise group' 'cronwise service' 'cronwise token'
set -g __cronwise_take_values

complete -c cronwise -n "__cronwise_at 'cronwise'" -a add -d 'Add a job'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a at -d 'Run a command once, at a time or now'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a list -d 'List jobs with their next time and last results'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a show -d 'Show one job in full'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a edit -d 'Change a job'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a undo -d 'Undo the last change to a job'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a next -d 'Show the next times of a job or schedule'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a pause -d 'Skip a job\'s slots until it is resumed'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a resume -d 'Undo pause or cancel'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a cancel -d 'Never run a job again, but keep its history'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a remove -d 'Delete a job, its history and its logs'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a run -d 'Run a job now'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a wait -d 'Wait until jobs have nothing left to run'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a kill -d 'Stop a job\'s running runs'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a runs -d 'Show the history of runs'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a logs -d 'Show or search the output of runs'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a dead -d 'List the runs whose last attempt failed'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a retry -d 'Give a failed run one more attempt'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a dismiss -d 'Take runs off the list of dead letters'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a notify -d 'Test the targets of alerts'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a graph -d 'Draw the jobs that depend on each other'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a backfill -d 'Run a job for a range of past slots'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a backfills -d 'Show, wait for or cancel backfills'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a resource -d 'Limit or book something that jobs use'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a group -d 'Share the workers between groups of jobs'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a agenda -d 'Show the coming days\' runs, and their clashes'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a free -d 'Find a period with no run or booking'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a skip -d 'Leave out one occurrence of a job'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a move -d 'Run one occurrence of a job at another time'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a why -d 'Explain what happened to a job\'s slot'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a report -d 'Sum up what went wrong or changed lately'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a doctor -d 'Look for problems, and say how to fix them'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a top -d 'Watch running, queued and coming runs'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a stats -d 'Show success rates, durations and use of resources'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a events -d 'Show what happened, and who changed what'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a simulate -d 'Show what would run and what would not'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a metrics -d 'Print metrics for Prometheus'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a import -d 'Find and import crontabs, timers and calendars'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a crontab -d 'Manage a crontab as crontab(1) does'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a apply -d 'Make the jobs match TOML files'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a export -d 'Print the jobs as TOML, a crontab or a calendar'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a backup -d 'Copy the database to a file'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a restore -d 'Replace the database with a backup'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a status -d 'Show whether the scheduler is working'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a check -d 'Check the scheduler and jobs, for monitoring'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a daemon -d 'Run the scheduler in the foreground'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a service -d 'Run the scheduler as a systemd service'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a serve -d 'Serve the dashboard and the HTTP API'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a token -d 'Let people and programs use the web server'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a worker -d 'Run a cluster\'s jobs on this machine'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a nodes -d 'List a cluster\'s daemons and workers'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a transfer -d 'Copy this machine\'s jobs into a cluster'
complete -c cronwise -n "__cronwise_at 'cronwise'" -a completion -d 'Print a shell\'s completion script'
complete -c cronwise -n "__cronwise_at 'cronwise'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise'" -s V -l version -d 'Show the version'

set -a __cronwise_take_values 'cronwise add:'(string split ' ' -- '--every --cron --at --in --after --timeout --retries --notify --env --secret --cwd --description --tag --rrule --on-calendar --tz --start --until --jitter --workdays --roll --skip --move --also --avoid --duration --remind --priority --catch-up --catch-up-window --catch-up-limit --catch-up-hours --overlap --max-queued --max-running --kill-after --when --when-timeout --when-timeout-action --needs --needs-within --flow --resource --group --queue --retry-delay --retry-backoff --retry-max-delay --retry-jitter --no-retry-on --break-after --break-for --on-failure --on-success --on-remind --expect-every --ping --env-file --shell --stdin --user --base-env --mail-to --mail-on --nice --ionice --memory --cpu --keep-runs --keep-days --like')
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l every -x -d 'Words such as \'weekday at 9\' or \'month on the 1st at 6am\', or a fixed interval such as 15m, which begins at --start or one interval from now'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l cron -x -a '@yearly @annually @monthly @weekly @daily @midnight @hourly @reboot' -d 'Five cron fields, or seven, or a word like @daily or @reboot'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l at -x -d 'Once, at this time'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l in -x -d 'Once, after this long'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l after -x -a '(__cronwise_offer jobs)' -d 'Run after all of these jobs have ended for a slot'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l manual -d 'Only when asked, with cronwise run'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l timeout -x -d 'Stop a run that takes longer than this'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l retries -x -d 'Try a failed, timed-out or lost run N more times'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l notify -x -d 'Send alerts to this Apprise URL instead of those in config.toml'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l env -x -d 'Set a variable'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l secret -x -d 'Set K from file:PATH or cmd:COMMAND when a run starts, and mask it in the log'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l cwd -x -a '(__cronwise_offer folders)' -d 'The working folder'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l description -x -d 'What the job is for, in your words'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l tag -x -a '(__cronwise_offer tags)' -d 'A label by which commands can select jobs'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l rrule -x -d 'An RFC 5545 rule, with --start as its DTSTART'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l on-calendar -x -d 'A systemd calendar expression such as \'Mon *-*-1..7 09:00\', or several joined by ;'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l tz -x -a '(__cronwise_offer zones)' -d 'An IANA zone, or local to follow the system\'s'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l start -x -d 'Do not run before this time'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l until -x -d 'Do not run after this time'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l jitter -x -d 'Delay each run by up to this long'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l workdays -x -a 'weekdays' -d 'Run only on the working days of a region, such as DE-BE'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l roll -x -a 'skip previous next' -d 'With --workdays, skip a slot on a day off, or move it to a working day'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l skip -x -d 'Leave out this day or slot'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l move -x -d 'Move the slot at the first time to the second'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l also -x -d 'Run at this time as well'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l avoid -x -a '(__cronwise_offer files)' -d 'Skip the slots during this ICS calendar\'s events'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l duration -x -d 'The expected duration of a run'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l remind -x -d 'Send a reminder this long before each slot'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l priority -x -a 'lowest low medium high critical inherit' -d 'Which run starts first when all workers are busy'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l catch-up -x -a 'skip latest all' -d 'Which late slots still run, after downtime or sleep'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l catch-up-window -x -d 'Do not catch up slots that are older than this'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l catch-up-limit -x -d 'With all, catch up only the newest N slots'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l catch-up-hours -x -d 'Catch up only in these hours of the day, such as 9-19'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l overlap -x -a 'skip queue replace allow' -d 'What a new run does while the job is still running or queued'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l max-queued -x -d 'With queue, how many runs may wait'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l max-running -x -d 'With allow, how many runs may overlap'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l kill-after -x -d 'When stopping a run, the time from TERM to KILL'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l when -x -d 'Wait until this command succeeds, without using a worker'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l when-timeout -x -d 'With --when, give up after waiting this long'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l when-timeout-action -x -a 'skip fail' -d 'With --when, whether a run that gives up is skipped, or fails with retries and alerts'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l needs -x -a '(__cronwise_offer jobs)' -d 'Wait for a recent success of this job, without using a worker'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l needs-within -x -d 'With --needs, how old that success may be'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l flow -x -a '(__cronwise_offer jobs)' -d 'Instead of a command, run this job and its downstream jobs'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l fail-fast -d 'In the flows that this job starts, a failure stops the other branches'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l resource -x -a '(__cronwise_offer resources)' -d 'Hold one unit of this resource while running'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l group -x -a '(__cronwise_offer groups)' -d 'Count against this group\'s quota and share of workers'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l queue -x -d 'In a cluster, run on a worker of this queue'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l retry-delay -x -d 'The wait before the first retry'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l retry-backoff -x -d 'Each wait is X times the one before'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l retry-max-delay -x -d 'The longest wait before a retry'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l retry-jitter -x -d 'Vary each wait by up to this share of it'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l no-retry-on -x -d 'Do not retry after these exit codes, such as 2,64-78'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l break-after -x -d 'After N failed runs in a row, skip its slots'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l break-for -x -d 'With --break-after, allow a trial run after this long'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l on-failure -x -d 'Run this for each alert about a problem'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l on-success -x -d 'Run this after a success'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l on-remind -x -d 'Run this for a reminder'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l expect-every -x -d 'Alert when there has been no success for this long'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l ping -x -d 'Report each run to this Healthchecks or Uptime Kuma URL'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l env-file -x -a '(__cronwise_offer files)' -d 'Read NAME=value lines from here when a run starts'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l shell -x -a '(__cronwise_offer programs)' -d 'Run as PROGRAM -c LINE'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l stdin -x -d 'The command\'s input'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l user -x -d 'Run as this account'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l base-env -x -a 'daemon cron' -d 'The environment that the job starts from'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l mail-to -x -d 'Mail the output here, through the system\'s sendmail'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l mail-on -x -a 'output failure' -d 'Mail whenever there is output, or only when the run fails'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l nice -x -d 'Run with this niceness, where 19 is the lowest priority'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l ionice -x -a 'idle best-effort' -d 'Use the disk only while it is idle, or with the lowest ordinary priority'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l memory -x -d 'End a run that needs more memory than this'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l cpu -x -d 'Slow a run down so that it uses at most this many cores'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l keep-runs -x -d 'Keep this many runs'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l keep-days -x -d 'Delete older runs'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l like -x -a '(__cronwise_offer jobs)' -d 'Start from a copy of this job, with its folder and PATH'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l replace -d 'Replace a job of this name, keeping its history'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise add'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise add' -ge 1" -a '(__cronwise_offer command 1)'

set -a __cronwise_take_values 'cronwise at:'(string split ' ' -- '--timeout --retries --notify --env --secret --cwd --description --tag --tz --start --until --jitter --workdays --roll --skip --move --also --avoid --duration --remind --priority --catch-up --catch-up-window --catch-up-limit --catch-up-hours --overlap --max-queued --max-running --kill-after --when --when-timeout --when-timeout-action --needs --needs-within --flow --resource --group --queue --retry-delay --retry-backoff --retry-max-delay --retry-jitter --no-retry-on --break-after --break-for --on-failure --on-success --on-remind --expect-every --ping --env-file --shell --stdin --user --base-env --mail-to --mail-on --nice --ionice --memory --cpu --keep-runs --keep-days --name --like')
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l timeout -x -d 'Stop a run that takes longer than this'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l retries -x -d 'Try a failed, timed-out or lost run N more times'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l notify -x -d 'Send alerts to this Apprise URL instead of those in config.toml'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l env -x -d 'Set a variable'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l secret -x -d 'Set K from file:PATH or cmd:COMMAND when a run starts, and mask it in the log'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l cwd -x -a '(__cronwise_offer folders)' -d 'The working folder'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l description -x -d 'What the job is for, in your words'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l tag -x -a '(__cronwise_offer tags)' -d 'A label by which commands can select jobs'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l tz -x -a '(__cronwise_offer zones)' -d 'An IANA zone, or local to follow the system\'s'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l start -x -d 'Do not run before this time'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l until -x -d 'Do not run after this time'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l jitter -x -d 'Delay each run by up to this long'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l workdays -x -a 'weekdays' -d 'Run only on the working days of a region, such as DE-BE'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l roll -x -a 'skip previous next' -d 'With --workdays, skip a slot on a day off, or move it to a working day'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l skip -x -d 'Leave out this day or slot'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l move -x -d 'Move the slot at the first time to the second'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l also -x -d 'Run at this time as well'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l avoid -x -a '(__cronwise_offer files)' -d 'Skip the slots during this ICS calendar\'s events'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l duration -x -d 'The expected duration of a run'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l remind -x -d 'Send a reminder this long before each slot'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l priority -x -a 'lowest low medium high critical inherit' -d 'Which run starts first when all workers are busy'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l catch-up -x -a 'skip latest all' -d 'Which late slots still run, after downtime or sleep'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l catch-up-window -x -d 'Do not catch up slots that are older than this'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l catch-up-limit -x -d 'With all, catch up only the newest N slots'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l catch-up-hours -x -d 'Catch up only in these hours of the day, such as 9-19'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l overlap -x -a 'skip queue replace allow' -d 'What a new run does while the job is still running or queued'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l max-queued -x -d 'With queue, how many runs may wait'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l max-running -x -d 'With allow, how many runs may overlap'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l kill-after -x -d 'When stopping a run, the time from TERM to KILL'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l when -x -d 'Wait until this command succeeds, without using a worker'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l when-timeout -x -d 'With --when, give up after waiting this long'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l when-timeout-action -x -a 'skip fail' -d 'With --when, whether a run that gives up is skipped, or fails with retries and alerts'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l needs -x -a '(__cronwise_offer jobs)' -d 'Wait for a recent success of this job, without using a worker'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l needs-within -x -d 'With --needs, how old that success may be'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l flow -x -a '(__cronwise_offer jobs)' -d 'Instead of a command, run this job and its downstream jobs'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l fail-fast -d 'In the flows that this job starts, a failure stops the other branches'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l resource -x -a '(__cronwise_offer resources)' -d 'Hold one unit of this resource while running'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l group -x -a '(__cronwise_offer groups)' -d 'Count against this group\'s quota and share of workers'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l queue -x -d 'In a cluster, run on a worker of this queue'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l retry-delay -x -d 'The wait before the first retry'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l retry-backoff -x -d 'Each wait is X times the one before'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l retry-max-delay -x -d 'The longest wait before a retry'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l retry-jitter -x -d 'Vary each wait by up to this share of it'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l no-retry-on -x -d 'Do not retry after these exit codes, such as 2,64-78'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l break-after -x -d 'After N failed runs in a row, skip its slots'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l break-for -x -d 'With --break-after, allow a trial run after this long'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l on-failure -x -d 'Run this for each alert about a problem'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l on-success -x -d 'Run this after a success'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l on-remind -x -d 'Run this for a reminder'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l expect-every -x -d 'Alert when there has been no success for this long'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l ping -x -d 'Report each run to this Healthchecks or Uptime Kuma URL'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l env-file -x -a '(__cronwise_offer files)' -d 'Read NAME=value lines from here when a run starts'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l shell -x -a '(__cronwise_offer programs)' -d 'Run as PROGRAM -c LINE'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l stdin -x -d 'The command\'s input'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l user -x -d 'Run as this account'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l base-env -x -a 'daemon cron' -d 'The environment that the job starts from'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l mail-to -x -d 'Mail the output here, through the system\'s sendmail'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l mail-on -x -a 'output failure' -d 'Mail whenever there is output, or only when the run fails'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l nice -x -d 'Run with this niceness, where 19 is the lowest priority'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l ionice -x -a 'idle best-effort' -d 'Use the disk only while it is idle, or with the lowest ordinary priority'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l memory -x -d 'End a run that needs more memory than this'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l cpu -x -d 'Slow a run down so that it uses at most this many cores'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l keep-runs -x -d 'Keep this many runs'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l keep-days -x -d 'Delete older runs'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l name -x -d 'Default: one made from the command'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l like -x -a '(__cronwise_offer jobs)' -d 'Start from a copy of this job, with its folder and PATH'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise at'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise at' -ge 1" -a '(__cronwise_offer command 1)'

set -a __cronwise_take_values 'cronwise list:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise list'" -s a -l all -d 'Also jobs that are done or cancelled'
complete -c cronwise -n "__cronwise_at 'cronwise list'" -l failed -d 'Only jobs whose last run failed'
complete -c cronwise -n "__cronwise_at 'cronwise list'" -l tag -x -a '(__cronwise_offer tags)' -d 'Only jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise list'" -l group -x -a '(__cronwise_offer groups)' -d 'Only jobs in this group'
complete -c cronwise -n "__cronwise_at 'cronwise list'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise list'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise show'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise show'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise show' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise edit:'(string split ' ' -- '--every --cron --at --in --after --timeout --retries --notify --env --secret --cwd --description --tag --rrule --on-calendar --tz --start --until --jitter --workdays --roll --skip --move --also --avoid --duration --remind --priority --catch-up --catch-up-window --catch-up-limit --catch-up-hours --overlap --max-queued --max-running --kill-after --when --when-timeout --when-timeout-action --needs --needs-within --flow --resource --group --queue --retry-delay --retry-backoff --retry-max-delay --retry-jitter --no-retry-on --break-after --break-for --on-failure --on-success --on-remind --expect-every --ping --env-file --shell --stdin --user --base-env --mail-to --mail-on --nice --ionice --memory --cpu --keep-runs --keep-days --name --unset')
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l every -x -d 'Words such as \'weekday at 9\' or \'month on the 1st at 6am\', or a fixed interval such as 15m, which begins at --start or one interval from now'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l cron -x -a '@yearly @annually @monthly @weekly @daily @midnight @hourly @reboot' -d 'Five cron fields, or seven, or a word like @daily or @reboot'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l at -x -d 'Once, at this time'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l in -x -d 'Once, after this long'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l after -x -a '(__cronwise_offer jobs)' -d 'Run after all of these jobs have ended for a slot'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l manual -d 'Only when asked, with cronwise run'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l timeout -x -d 'Stop a run that takes longer than this'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l retries -x -d 'Try a failed, timed-out or lost run N more times'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l notify -x -d 'Send alerts to this Apprise URL instead of those in config.toml'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l env -x -d 'Set a variable'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l secret -x -d 'Set K from file:PATH or cmd:COMMAND when a run starts, and mask it in the log'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l cwd -x -a '(__cronwise_offer folders)' -d 'The working folder'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l description -x -d 'What the job is for, in your words'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l tag -x -a '(__cronwise_offer tags)' -d 'A label by which commands can select jobs'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l rrule -x -d 'An RFC 5545 rule, with --start as its DTSTART'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l on-calendar -x -d 'A systemd calendar expression such as \'Mon *-*-1..7 09:00\', or several joined by ;'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l tz -x -a '(__cronwise_offer zones)' -d 'An IANA zone, or local to follow the system\'s'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l start -x -d 'Do not run before this time'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l until -x -d 'Do not run after this time'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l jitter -x -d 'Delay each run by up to this long'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l workdays -x -a 'weekdays' -d 'Run only on the working days of a region, such as DE-BE'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l roll -x -a 'skip previous next' -d 'With --workdays, skip a slot on a day off, or move it to a working day'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l skip -x -d 'Leave out this day or slot'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l move -x -d 'Move the slot at the first time to the second'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l also -x -d 'Run at this time as well'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l avoid -x -a '(__cronwise_offer files)' -d 'Skip the slots during this ICS calendar\'s events'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l duration -x -d 'The expected duration of a run'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l remind -x -d 'Send a reminder this long before each slot'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l priority -x -a 'lowest low medium high critical inherit' -d 'Which run starts first when all workers are busy'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l catch-up -x -a 'skip latest all' -d 'Which late slots still run, after downtime or sleep'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l catch-up-window -x -d 'Do not catch up slots that are older than this'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l catch-up-limit -x -d 'With all, catch up only the newest N slots'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l catch-up-hours -x -d 'Catch up only in these hours of the day, such as 9-19'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l overlap -x -a 'skip queue replace allow' -d 'What a new run does while the job is still running or queued'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l max-queued -x -d 'With queue, how many runs may wait'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l max-running -x -d 'With allow, how many runs may overlap'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l kill-after -x -d 'When stopping a run, the time from TERM to KILL'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l when -x -d 'Wait until this command succeeds, without using a worker'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l when-timeout -x -d 'With --when, give up after waiting this long'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l when-timeout-action -x -a 'skip fail' -d 'With --when, whether a run that gives up is skipped, or fails with retries and alerts'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l needs -x -a '(__cronwise_offer jobs)' -d 'Wait for a recent success of this job, without using a worker'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l needs-within -x -d 'With --needs, how old that success may be'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l flow -x -a '(__cronwise_offer jobs)' -d 'Instead of a command, run this job and its downstream jobs'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l fail-fast -d 'In the flows that this job starts, a failure stops the other branches'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l resource -x -a '(__cronwise_offer resources)' -d 'Hold one unit of this resource while running'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l group -x -a '(__cronwise_offer groups)' -d 'Count against this group\'s quota and share of workers'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l queue -x -d 'In a cluster, run on a worker of this queue'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l retry-delay -x -d 'The wait before the first retry'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l retry-backoff -x -d 'Each wait is X times the one before'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l retry-max-delay -x -d 'The longest wait before a retry'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l retry-jitter -x -d 'Vary each wait by up to this share of it'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l no-retry-on -x -d 'Do not retry after these exit codes, such as 2,64-78'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l break-after -x -d 'After N failed runs in a row, skip its slots'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l break-for -x -d 'With --break-after, allow a trial run after this long'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l on-failure -x -d 'Run this for each alert about a problem'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l on-success -x -d 'Run this after a success'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l on-remind -x -d 'Run this for a reminder'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l expect-every -x -d 'Alert when there has been no success for this long'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l ping -x -d 'Report each run to this Healthchecks or Uptime Kuma URL'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l env-file -x -a '(__cronwise_offer files)' -d 'Read NAME=value lines from here when a run starts'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l shell -x -a '(__cronwise_offer programs)' -d 'Run as PROGRAM -c LINE'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l stdin -x -d 'The command\'s input'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l user -x -d 'Run as this account'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l base-env -x -a 'daemon cron' -d 'The environment that the job starts from'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l mail-to -x -d 'Mail the output here, through the system\'s sendmail'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l mail-on -x -a 'output failure' -d 'Mail whenever there is output, or only when the run fails'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l nice -x -d 'Run with this niceness, where 19 is the lowest priority'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l ionice -x -a 'idle best-effort' -d 'Use the disk only while it is idle, or with the lowest ordinary priority'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l memory -x -d 'End a run that needs more memory than this'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l cpu -x -d 'Slow a run down so that it uses at most this many cores'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l keep-runs -x -d 'Keep this many runs'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l keep-days -x -d 'Delete older runs'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l name -x -d 'Rename the job'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l unset -x -a 'cron rrule on-calendar every at manual after tz start until jitter workdays roll skip move also avoid duration remind priority catch-up catch-up-window catch-up-limit catch-up-hours overlap max-queued max-running timeout kill-after when when-timeout when-timeout-action needs needs-within flow fail-fast resource group queue retries retry-delay retry-backoff retry-max-delay retry-jitter no-retry-on break-after break-for notify on-failure on-success on-remind expect-every ping cwd env env-file secret shell stdin user base-env mail-to mail-on nice ionice memory cpu keep-runs keep-days description tag' -d 'Reset an option to its default, or remove one item, as in tag.NAME'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise edit'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise edit' -eq 0" -a '(__cronwise_offer jobs 0)'
complete -c cronwise -n "__cronwise_at 'cronwise edit' -ge 1" -a '(__cronwise_offer command 1)'

complete -c cronwise -n "__cronwise_at 'cronwise undo'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise undo'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise undo' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise next:'(string split ' ' -- '--cron --rrule --on-calendar --every --at --in --tz --start --until --workdays --roll --skip --from -n --limit')
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l cron -x -a '@yearly @annually @monthly @weekly @daily @midnight @hourly @reboot' -d 'Five cron fields, or seven, or a word like @daily or @reboot'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l rrule -x -d 'An RFC 5545 rule, with --start as its DTSTART'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l on-calendar -x -d 'A systemd calendar expression such as \'Mon *-*-1..7 09:00\', or several joined by ;'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l every -x -d 'Words such as \'weekday at 9\' or \'month on the 1st at 6am\', or a fixed interval such as 15m, which begins at --start or one interval from now'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l at -x -d 'Once, at this time'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l in -x -d 'Once, after this long'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l tz -x -a '(__cronwise_offer zones)' -d 'An IANA zone, or local to follow the system\'s'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l start -x -d 'Do not run before this time'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l until -x -d 'Do not run after this time'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l workdays -x -a 'weekdays' -d 'Run only on the working days of a region, such as DE-BE'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l roll -x -a 'skip previous next' -d 'With --workdays, skip a slot on a day off, or move it to a working day'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l skip -x -d 'Leave out this day or slot'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l from -x -d 'Only times after this'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -s n -l limit -x -d 'How many'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise next'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise next' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise pause:'(string split ' ' -- '--for --until --tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -l for -x -d 'Resume after this long'
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -l until -x -d 'Resume at this time'
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise pause'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise pause' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise resume:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise resume'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise resume'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise resume'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise resume'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resume'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise resume' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise cancel:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise cancel'" -l kill -d 'Also stop its running runs'
complete -c cronwise -n "__cronwise_at 'cronwise cancel'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise cancel'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise cancel'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise cancel'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise cancel'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise cancel' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise remove:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise remove'" -s y -l yes -d 'Do not ask first'
complete -c cronwise -n "__cronwise_at 'cronwise remove'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise remove'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise remove'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise remove'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise remove'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise remove' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise run:'(string split ' ' -- '--at --env')
complete -c cronwise -n "__cronwise_at 'cronwise run'" -l downstream -d 'Also run its downstream jobs'
complete -c cronwise -n "__cronwise_at 'cronwise run'" -l at -x -d 'Run it for this slot, or this day\'s'
complete -c cronwise -n "__cronwise_at 'cronwise run'" -l env -x -d 'A variable for this run and its flow'
complete -c cronwise -n "__cronwise_at 'cronwise run'" -s w -l wait -d 'Show the output, and exit with the job\'s status'
complete -c cronwise -n "__cronwise_at 'cronwise run'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise run'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise run' -eq 0" -a '(__cronwise_offer jobs 0)'

complete -c cronwise -n "__cronwise_at 'cronwise wait'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise wait'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise wait' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise kill:'(string split ' ' -- '--run')
complete -c cronwise -n "__cronwise_at 'cronwise kill'" -l run -x -d 'A run\'s id'
complete -c cronwise -n "__cronwise_at 'cronwise kill'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise kill'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise kill' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise runs:'(string split ' ' -- '--status --since --until -n --limit')
complete -c cronwise -n "__cronwise_at 'cronwise runs'" -l status -x -a 'queued running succeeded failed timed_out cancelled skipped missed lost' -d 'Only runs with this status'
complete -c cronwise -n "__cronwise_at 'cronwise runs'" -l since -x -d 'From this time, or this long ago, such as 24h'
complete -c cronwise -n "__cronwise_at 'cronwise runs'" -l until -x -d 'Up to this time, or this long ago'
complete -c cronwise -n "__cronwise_at 'cronwise runs'" -s n -l limit -x -d 'How many, or 0 for all'
complete -c cronwise -n "__cronwise_at 'cronwise runs'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise runs'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise runs' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise logs:'(string split ' ' -- '--run --at --since --until -g --grep -n --tail')
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -l run -x -d 'A run\'s id'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -l at -x -d 'The run of this slot or day'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -l since -x -d 'From this time, or this long ago, such as 24h'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -l until -x -d 'Up to this time, or this long ago'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -s g -l grep -x -d 'Only lines that match, as in Python'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -s i -l ignore-case -d 'Let --grep ignore letter case'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -s t -l timestamps -d 'Show when each line was printed'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -s f -l follow -d 'Keep printing, also later runs unless --run or --at is given'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -s n -l tail -x -d 'Only the last N lines'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -l no-pager -d 'Do not send long output to $PAGER or less'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise logs'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise logs' -eq 0" -a '(__cronwise_offer jobs 0)'

complete -c cronwise -n "__cronwise_at 'cronwise dead'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise dead'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise dead' -eq 0" -a '(__cronwise_offer jobs 0)'

complete -c cronwise -n "__cronwise_at 'cronwise retry'" -l downstream -d 'Then run the jobs that its failure skipped'
complete -c cronwise -n "__cronwise_at 'cronwise retry'" -s w -l wait -d 'Show the output, and exit with the job\'s status'
complete -c cronwise -n "__cronwise_at 'cronwise retry'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise retry'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise dismiss:'(string split ' ' -- '--job')
complete -c cronwise -n "__cronwise_at 'cronwise dismiss'" -l all -d 'Dismiss every dead letter'
complete -c cronwise -n "__cronwise_at 'cronwise dismiss'" -l job -x -a '(__cronwise_offer jobs)' -d 'Dismiss this job\'s dead letters'
complete -c cronwise -n "__cronwise_at 'cronwise dismiss'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise dismiss'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise notify'" -a test -d 'Send a test alert'
complete -c cronwise -n "__cronwise_at 'cronwise notify'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise notify test'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise notify test'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise notify test' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise graph:'(string split ' ' -- '--at --run -n --limit --format')
complete -c cronwise -n "__cronwise_at 'cronwise graph'" -l at -x -d 'The instance of this slot or day'
complete -c cronwise -n "__cronwise_at 'cronwise graph'" -l run -x -d 'The instance that this run is in'
complete -c cronwise -n "__cronwise_at 'cronwise graph'" -s n -l limit -x -d 'A grid of the newest N slots'
complete -c cronwise -n "__cronwise_at 'cronwise graph'" -l format -x -a 'tree dot mermaid' -d 'dot is for Graphviz'
complete -c cronwise -n "__cronwise_at 'cronwise graph'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise graph'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise graph' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise backfill:'(string split ' ' -- '--from --to --parallel')
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l from -x -d 'The start, in the job\'s zone'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l to -x -d 'The end'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l downstream -d 'Also run its downstream jobs'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l parallel -x -d 'How many slots run at once'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l only-failed -d 'Only slots whose latest run failed'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l dry-run -d 'Only list the slots'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -s w -l wait -d 'Show progress until the end'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise backfill'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise backfill' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise backfills:'(string split ' ' -- '--cancel')
complete -c cronwise -n "__cronwise_at 'cronwise backfills'" -l cancel -x -d 'Cancel this backfill'
complete -c cronwise -n "__cronwise_at 'cronwise backfills'" -s w -l wait -d 'Show progress until the end'
complete -c cronwise -n "__cronwise_at 'cronwise backfills'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise backfills'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise backfills' -eq 0" -a '(__cronwise_offer jobs 0)'

complete -c cronwise -n "__cronwise_at 'cronwise resource'" -a set -d 'Set a resource\'s capacity or rate'
complete -c cronwise -n "__cronwise_at 'cronwise resource'" -a list -d 'List resources and their use'
complete -c cronwise -n "__cronwise_at 'cronwise resource'" -a remove -d 'Remove a resource'
complete -c cronwise -n "__cronwise_at 'cronwise resource'" -a book -d 'Reserve a resource for a period'
complete -c cronwise -n "__cronwise_at 'cronwise resource'" -a unbook -d 'Cancel a booking'
complete -c cronwise -n "__cronwise_at 'cronwise resource'" -a bookings -d 'List bookings'
complete -c cronwise -n "__cronwise_at 'cronwise resource'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise resource set:'(string split ' ' -- '--capacity --rate')
complete -c cronwise -n "__cronwise_at 'cronwise resource set'" -l capacity -x -d 'How many runs may hold it at once'
complete -c cronwise -n "__cronwise_at 'cronwise resource set'" -l rate -x -d 'How often a run may take it, such as 10/m, or none'
complete -c cronwise -n "__cronwise_at 'cronwise resource set'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resource set'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise resource set' -eq 0" -a '(__cronwise_offer resources 0)'

complete -c cronwise -n "__cronwise_at 'cronwise resource list'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resource list'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise resource remove'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resource remove'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise resource remove' -eq 0" -a '(__cronwise_offer resources 0)'

set -a __cronwise_take_values 'cronwise resource book:'(string split ' ' -- '--for --from --note --tz')
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -l for -x -d 'How long to book it'
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -l from -x -d 'Default: now'
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -l all -d 'Book its whole capacity, not just one unit'
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -l note -x -d 'What the booking is for'
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -l tz -x -a '(__cronwise_offer zones)' -d 'For reading and showing times'
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resource book'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise resource book' -eq 0" -a '(__cronwise_offer resources 0)'

complete -c cronwise -n "__cronwise_at 'cronwise resource unbook'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resource unbook'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise resource bookings'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise resource bookings'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise resource bookings' -eq 0" -a '(__cronwise_offer resources 0)'

complete -c cronwise -n "__cronwise_at 'cronwise group'" -a set -d 'Set a group\'s quota or weight'
complete -c cronwise -n "__cronwise_at 'cronwise group'" -a list -d 'List groups and their use'
complete -c cronwise -n "__cronwise_at 'cronwise group'" -a remove -d 'Remove a group'
complete -c cronwise -n "__cronwise_at 'cronwise group'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise group set:'(string split ' ' -- '--workers --weight')
complete -c cronwise -n "__cronwise_at 'cronwise group set'" -l workers -x -d 'The most workers it may use, or none'
complete -c cronwise -n "__cronwise_at 'cronwise group set'" -l weight -x -d 'Its share of the workers, relative to other groups'
complete -c cronwise -n "__cronwise_at 'cronwise group set'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise group set'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise group set' -eq 0" -a '(__cronwise_offer groups 0)'

complete -c cronwise -n "__cronwise_at 'cronwise group list'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise group list'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise group remove'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise group remove'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise group remove' -eq 0" -a '(__cronwise_offer groups 0)'

set -a __cronwise_take_values 'cronwise agenda:'(string split ' ' -- '--from --days --tz')
complete -c cronwise -n "__cronwise_at 'cronwise agenda'" -l from -x -d 'Default: now'
complete -c cronwise -n "__cronwise_at 'cronwise agenda'" -l days -x -d 'How many days'
complete -c cronwise -n "__cronwise_at 'cronwise agenda'" -l week -d 'Show a grid of days and hours'
complete -c cronwise -n "__cronwise_at 'cronwise agenda'" -l tz -x -a '(__cronwise_offer zones)' -d 'For reading and showing times'
complete -c cronwise -n "__cronwise_at 'cronwise agenda'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise agenda'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise agenda' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise free:'(string split ' ' -- '--for --resource --from --tz')
complete -c cronwise -n "__cronwise_at 'cronwise free'" -l for -x -d 'The length of time that you need'
complete -c cronwise -n "__cronwise_at 'cronwise free'" -l resource -x -a '(__cronwise_offer resources)' -d 'A resource that must be free'
complete -c cronwise -n "__cronwise_at 'cronwise free'" -l from -x -d 'Default: now'
complete -c cronwise -n "__cronwise_at 'cronwise free'" -l tz -x -a '(__cronwise_offer zones)' -d 'For reading and showing times'
complete -c cronwise -n "__cronwise_at 'cronwise free'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise free'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise skip'" -l undo -d 'Undo an earlier skip or move'
complete -c cronwise -n "__cronwise_at 'cronwise skip'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise skip'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise skip' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise move:'(string split ' ' -- '--to')
complete -c cronwise -n "__cronwise_at 'cronwise move'" -l to -x -d 'The new time'
complete -c cronwise -n "__cronwise_at 'cronwise move'" -l undo -d 'Undo an earlier skip or move'
complete -c cronwise -n "__cronwise_at 'cronwise move'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise move'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise move' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise why:'(string split ' ' -- '--at')
complete -c cronwise -n "__cronwise_at 'cronwise why'" -l at -x -d 'The slot at this time'
complete -c cronwise -n "__cronwise_at 'cronwise why'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise why'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise why' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise report:'(string split ' ' -- '--since')
complete -c cronwise -n "__cronwise_at 'cronwise report'" -l since -x -d 'A time, or a duration such as 7d'
complete -c cronwise -n "__cronwise_at 'cronwise report'" -l notify -d 'Also send it to the targets in config.toml'
complete -c cronwise -n "__cronwise_at 'cronwise report'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise report'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise doctor'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise doctor'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise top'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise top'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise stats:'(string split ' ' -- '--since --until')
complete -c cronwise -n "__cronwise_at 'cronwise stats'" -l since -x -d 'From this time, or this long ago, such as 24h'
complete -c cronwise -n "__cronwise_at 'cronwise stats'" -l until -x -d 'Up to this time, or this long ago'
complete -c cronwise -n "__cronwise_at 'cronwise stats'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise stats'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise stats' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise events:'(string split ' ' -- '--since --until -n --limit')
complete -c cronwise -n "__cronwise_at 'cronwise events'" -s f -l follow -d 'Keep printing new events'
complete -c cronwise -n "__cronwise_at 'cronwise events'" -l since -x -d 'From this time, or this long ago, such as 24h'
complete -c cronwise -n "__cronwise_at 'cronwise events'" -l until -x -d 'Up to this time, or this long ago'
complete -c cronwise -n "__cronwise_at 'cronwise events'" -s n -l limit -x -d 'How many, or 0 for all'
complete -c cronwise -n "__cronwise_at 'cronwise events'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise events'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise events' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise simulate:'(string split ' ' -- '--from --to --down')
complete -c cronwise -n "__cronwise_at 'cronwise simulate'" -l from -x -d 'Default: now'
complete -c cronwise -n "__cronwise_at 'cronwise simulate'" -l to -x -d 'Default: a day after --from and every --down'
complete -c cronwise -n "__cronwise_at 'cronwise simulate'" -l down -x -d 'The machine is off or asleep'
complete -c cronwise -n "__cronwise_at 'cronwise simulate'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise simulate'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise simulate' -ge 0" -a '(__cronwise_offer jobs 0)'

complete -c cronwise -n "__cronwise_at 'cronwise metrics'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise import:'(string split ' ' -- '--format --command --tz --source --user --catch-up --overlap')
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l format -x -a 'user system anacron supercronic ics timer' -d 'Default: user, unless the path or a calendar\'s text shows another'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l command -x -d 'For a calendar: what each event runs'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l tz -x -a '(__cronwise_offer zones)' -d 'For a calendar\'s times that have no zone'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l dry-run -d 'Only show what would change'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l skip-bad -d 'Import the good lines and files even if others are bad'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l source -x -d 'A name that identifies one file'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l prune -d 'Cancel the jobs that were removed from these files or folders'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l user -x -d 'Whose crontab it is'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l catch-up -x -a 'skip latest all' -d 'Set this for every job'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l overlap -x -a 'skip queue replace allow' -d 'Set this for every job'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise import'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise import' -ge 0" -a '(__cronwise_offer files 0)'

set -a __cronwise_take_values 'cronwise crontab:'(string split ' ' -- '-u')
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s u -x -d 'Use this account\'s crontab (root only)'
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s l -d 'Print the installed text'
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s e -d 'Edit it with VISUAL or EDITOR'
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s r -d 'Remove it, and cancel its jobs'
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s i -d 'With -r, ask first'
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s T -d 'Only check FILE'
complete -c cronwise -n "__cronwise_at 'cronwise crontab'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise crontab' -eq 0" -a '(__cronwise_offer files 0)'

complete -c cronwise -n "__cronwise_at 'cronwise apply'" -l dry-run -d 'Only show what would change'
complete -c cronwise -n "__cronwise_at 'cronwise apply'" -l prune -d 'Cancel the jobs that were removed from these files or folders'
complete -c cronwise -n "__cronwise_at 'cronwise apply'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise apply'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise apply' -ge 0" -a '(__cronwise_offer files 0)'

set -a __cronwise_take_values 'cronwise export:'(string split ' ' -- '--format')
complete -c cronwise -n "__cronwise_at 'cronwise export'" -l format -x -a 'toml crontab ics' -d 'Default: toml'
complete -c cronwise -n "__cronwise_at 'cronwise export'" -l credentials -d 'Do not mask the credentials in URLs'
complete -c cronwise -n "__cronwise_at 'cronwise export'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise export' -ge 0" -a '(__cronwise_offer jobs 0)'

complete -c cronwise -n "__cronwise_at 'cronwise backup'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise backup'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise backup' -eq 0" -a '(__cronwise_offer files 0)'

complete -c cronwise -n "__cronwise_at 'cronwise restore'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise restore'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise restore' -eq 0" -a '(__cronwise_offer files 0)'

complete -c cronwise -n "__cronwise_at 'cronwise status'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise status'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise check:'(string split ' ' -- '--max-age')
complete -c cronwise -n "__cronwise_at 'cronwise check'" -l max-age -x -d 'Each job must have succeeded within this time'
complete -c cronwise -n "__cronwise_at 'cronwise check'" -l scheduler -d 'Check only the scheduler, and ignore jobs'
complete -c cronwise -n "__cronwise_at 'cronwise check'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise check'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise check' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise daemon:'(string split ' ' -- '--workers --drain --log-format --load --format')
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -l workers -x -d 'How many jobs run at once'
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -l drain -x -d 'When stopping, wait this long for jobs'
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -l log-format -x -a 'text json' -d 'How events are printed'
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -l load -x -a '(__cronwise_offer files)' -d 'Load a crontab or .toml file first, and again on HUP'
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -l format -x -a 'user system anacron supercronic' -d 'The dialect of that crontab'
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -l echo -d 'Also print each job\'s output, after its name'
complete -c cronwise -n "__cronwise_at 'cronwise daemon'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise service'" -a install -d 'Install and start the service'
complete -c cronwise -n "__cronwise_at 'cronwise service'" -a uninstall -d 'Stop and remove the service'
complete -c cronwise -n "__cronwise_at 'cronwise service'" -a status -d 'Show the state of the service'
complete -c cronwise -n "__cronwise_at 'cronwise service'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise service install:'(string split ' ' -- '--host --port --allow-host --queue')
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l print -d 'Only print the unit, and change nothing'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l system -d 'Act on the system service, which runs as root'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l web -d 'Act on the web server\'s service'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l host -x -d 'The address to listen on'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l port -x -d 'The port'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l allow-host -x -d 'Also accept this host name'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l worker -d 'Act on a cluster worker\'s service'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l queue -x -d 'Serve this queue'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise service install'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise service uninstall'" -l system -d 'Act on the system service, which runs as root'
complete -c cronwise -n "__cronwise_at 'cronwise service uninstall'" -l web -d 'Act on the web server\'s service'
complete -c cronwise -n "__cronwise_at 'cronwise service uninstall'" -l worker -d 'Act on a cluster worker\'s service'
complete -c cronwise -n "__cronwise_at 'cronwise service uninstall'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise service uninstall'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise service status'" -l system -d 'Act on the system service, which runs as root'
complete -c cronwise -n "__cronwise_at 'cronwise service status'" -l web -d 'Act on the web server\'s service'
complete -c cronwise -n "__cronwise_at 'cronwise service status'" -l worker -d 'Act on a cluster worker\'s service'
complete -c cronwise -n "__cronwise_at 'cronwise service status'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise service status'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise serve:'(string split ' ' -- '--host --port --allow-host')
complete -c cronwise -n "__cronwise_at 'cronwise serve'" -l host -x -d 'The address to listen on'
complete -c cronwise -n "__cronwise_at 'cronwise serve'" -l port -x -d 'The port'
complete -c cronwise -n "__cronwise_at 'cronwise serve'" -l allow-host -x -d 'Also accept this host name'
complete -c cronwise -n "__cronwise_at 'cronwise serve'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise token'" -a create -d 'Create a token for the dashboard or the API'
complete -c cronwise -n "__cronwise_at 'cronwise token'" -a list -d 'List tokens'
complete -c cronwise -n "__cronwise_at 'cronwise token'" -a revoke -d 'Revoke a token'
complete -c cronwise -n "__cronwise_at 'cronwise token'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise token create:'(string split ' ' -- '--role --group')
complete -c cronwise -n "__cronwise_at 'cronwise token create'" -l role -x -a 'viewer operator admin' -d 'What the token may do'
complete -c cronwise -n "__cronwise_at 'cronwise token create'" -l group -x -a '(__cronwise_offer groups)' -d 'Let it see only this group\'s jobs'
complete -c cronwise -n "__cronwise_at 'cronwise token create'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise token create'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise token list'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise token list'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise token revoke'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise token revoke'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise worker:'(string split ' ' -- '--queue --workers --drain --log-format')
complete -c cronwise -n "__cronwise_at 'cronwise worker'" -l queue -x -d 'Serve this queue'
complete -c cronwise -n "__cronwise_at 'cronwise worker'" -l workers -x -d 'How many jobs run at once'
complete -c cronwise -n "__cronwise_at 'cronwise worker'" -l drain -x -d 'When stopping, wait at most this long for jobs'
complete -c cronwise -n "__cronwise_at 'cronwise worker'" -l log-format -x -a 'text json' -d 'How events are printed'
complete -c cronwise -n "__cronwise_at 'cronwise worker'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise nodes'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise nodes'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise transfer'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise transfer'" -s h -l help -d 'Show help'

complete -c cronwise -n "__cronwise_at 'cronwise completion'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise completion' -eq 0" -a 'bash zsh fish'

set -a __cronwise_take_values 'cronwise ls:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise ls'" -s a -l all -d 'Also jobs that are done or cancelled'
complete -c cronwise -n "__cronwise_at 'cronwise ls'" -l failed -d 'Only jobs whose last run failed'
complete -c cronwise -n "__cronwise_at 'cronwise ls'" -l tag -x -a '(__cronwise_offer tags)' -d 'Only jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise ls'" -l group -x -a '(__cronwise_offer groups)' -d 'Only jobs in this group'
complete -c cronwise -n "__cronwise_at 'cronwise ls'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise ls'" -s h -l help -d 'Show help'

set -a __cronwise_take_values 'cronwise rm:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise rm'" -s y -l yes -d 'Do not ask first'
complete -c cronwise -n "__cronwise_at 'cronwise rm'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise rm'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise rm'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise rm'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise rm'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise rm' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise history:'(string split ' ' -- '--status --since --until -n --limit')
complete -c cronwise -n "__cronwise_at 'cronwise history'" -l status -x -a 'queued running succeeded failed timed_out cancelled skipped missed lost' -d 'Only runs with this status'
complete -c cronwise -n "__cronwise_at 'cronwise history'" -l since -x -d 'From this time, or this long ago, such as 24h'
complete -c cronwise -n "__cronwise_at 'cronwise history'" -l until -x -d 'Up to this time, or this long ago'
complete -c cronwise -n "__cronwise_at 'cronwise history'" -s n -l limit -x -d 'How many, or 0 for all'
complete -c cronwise -n "__cronwise_at 'cronwise history'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise history'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise history' -eq 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise disable:'(string split ' ' -- '--for --until --tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -l for -x -d 'Resume after this long'
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -l until -x -d 'Resume at this time'
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise disable'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise disable' -ge 0" -a '(__cronwise_offer jobs 0)'

set -a __cronwise_take_values 'cronwise enable:'(string split ' ' -- '--tag --group')
complete -c cronwise -n "__cronwise_at 'cronwise enable'" -l all -d 'Every job to which the command applies'
complete -c cronwise -n "__cronwise_at 'cronwise enable'" -l tag -x -a '(__cronwise_offer tags)' -d 'The jobs with this tag'
complete -c cronwise -n "__cronwise_at 'cronwise enable'" -l group -x -a '(__cronwise_offer groups)' -d 'The jobs of this group'
complete -c cronwise -n "__cronwise_at 'cronwise enable'" -l json -d 'Print only JSON'
complete -c cronwise -n "__cronwise_at 'cronwise enable'" -s h -l help -d 'Show help'
complete -c cronwise -n "__cronwise_at 'cronwise enable' -ge 0" -a '(__cronwise_offer jobs 0)'
