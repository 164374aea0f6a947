//! The features, each with the line that defines it. Stored models find their columns by name, so a name never
//! changes its meaning.
//!
//! A *scaled* count is `ln(1 + count) / 4`. A *standing* is 1 / rank within the cascade, largest first, and an
//! *order* is the share of the cascade that is smaller; ties share their places. What is not known is 0.

macro_rules! features {
    ($($kind:literal { $($(#[$definition:meta])+ $name:ident,)* })*) => {
        #[derive(Clone, Copy)]
        pub enum F { $($($(#[$definition])+ $name,)*)* }
        /// Each column's kind and name.
        pub const COLUMNS: &[(&str, &str)] = &[$($(($kind, stringify!($name)),)*)*];
    };
}

features! {
    "structure" {
        /// The post is in the data, and not only named by others.
        Observed,
        /// The cascade's scaled number of nodes.
        Size,
        /// The cascade's links over those of a tree of its size, up to 2.
        Linked,
        /// The scaled number of neighbours.
        Degree,
        /// The share of the other nodes that are neighbours.
        DegreeShare,
        /// The degree over the cascade's highest.
        DegreeOfTop,
        /// The standing of the degree.
        DegreeStanding,
        /// It has no neighbour.
        Isolated,
        /// It has one neighbour.
        Leaf,
        /// The scaled mean degree of its neighbours.
        NeighbourDegree,
        /// The highest degree of a neighbour, over the cascade's highest.
        TopNeighbourDegree,
        /// The share of its neighbours that are leaves.
        Leaves,
        /// The scaled size of its connected part.
        PartSize,
        /// The size of its part over that of the largest.
        PartOfTop,
        /// As leaves are stripped round by round, the scaled number of the last round that takes a neighbour of it.
        Height,
        /// Its height over the cascade's greatest.
        Centred,
        /// The share of its part that lies outside its largest branch.
        Branch,
        /// Stripping leaves never reaches it.
        InCycle,
        /// 1 / (1 + the distance to the nearest node of the highest degree).
        HubDistance,
        /// The record does not rule it out.
        Candidate,
        /// The share of the cascade's nodes that are candidates.
        Candidates,
        /// It has a parent link that stands.
        HasParent,
        /// The scaled number of its children.
        Children,
        /// The share of the cascade's links that have a direction.
        Directed,
    }
    "time" {
        /// It has a time.
        HasTime,
        /// The share of the cascade's nodes that have a time.
        Timed,
        /// The standing of its earliness.
        TimeStanding,
        /// The order of its earliness.
        TimeOrder,
        /// Half the scaled seconds since the cascade's first time.
        SinceFirst,
        /// The highest `TimeOrder` of a neighbour.
        NeighbourTimeOrder,
        /// The share of its neighbours that have a time.
        NeighboursTimed,
    }
    "account" {
        /// It has an author.
        HasAccount,
        /// Twice the scaled number of its author's other posts here.
        AccountPosts,
        /// The share of the cascade's nodes that are its author's.
        AccountShare,
        /// The standing of its author's number of posts.
        AccountStanding,
        /// The scaled sum of the degrees of its author's posts.
        AccountDegree,
        /// The standing of that sum.
        AccountDegreeStanding,
        /// Its degree over the highest of its author's posts, each plus 1.
        TopOfAccount,
        /// Twice the scaled number of neighbours by the same author.
        OwnNeighbours,
        /// The @mentions of its author for each other node, up to 1.
        Mentioned,
        /// The standing of those mentions, among the authors that have any.
        MentionedStanding,
    }
    "profile" {
        /// Something is known of its author's profile.
        HasProfile,
        /// Half the scaled number of followers.
        Followers,
        /// Half the scaled number of accounts followed.
        Following,
        /// Half the scaled number of posts that the account has ever made.
        Posts,
        /// The account is verified.
        Verified,
        /// The scaled followers less the scaled accounts followed.
        FollowRatio,
        /// The standing of the followers.
        FollowersStanding,
        /// The order of the followers.
        FollowersOrder,
        /// The scaled followers less the cascade's highest.
        FollowersOfTop,
        /// The order of the account's posts.
        PostsOrder,
        /// The order of the day that the account was made.
        JoinedOrder,
        /// The order of the accounts followed.
        FollowingOrder,
        /// The order of followers / (accounts followed + 1).
        RatioOrder,
    }
    "text" {
        /// It has words.
        HasText,
        /// The share of the cascade's nodes that have words.
        Texts,
        /// The scaled number of characters, without spaces and mentions. A web address counts as 20.
        Length,
        /// The length over the cascade's greatest.
        LengthOfTop,
        /// The standing of the length.
        LengthStanding,
        /// The order of the length.
        LengthOrder,
        /// The length over the greatest of its author's posts.
        LongestOfAccount,
        /// The scaled number of words, signs included.
        Words,
        /// For n web addresses, n / (n + 1).
        Urls,
        /// It ends in a web address.
        EndsInUrl,
        /// For n signs `#`, n / (n + 1).
        Hashtags,
        /// For n mentions, n / (n + 1).
        Mentions,
        /// It starts with a mention.
        StartsWithMention,
        /// Its first word of letters or digits starts with a capital.
        StartsCapital,
        /// The share of its words that are all capitals.
        Capitals,
        /// The share of its words that start with a capital and are not all capitals.
        Titles,
        /// For n numbers, n / (n + 1).
        Numbers,
        /// For n question marks, n / (n + 1).
        Questions,
        /// For n exclamation marks, n / (n + 1).
        Exclamations,
        /// For n colons, n / (n + 1).
        Colons,
        /// For n quotation marks, n / (n + 1).
        Quotes,
        /// For n opening brackets, n / (n + 1).
        Brackets,
        /// The share of its words that are other signs or emoji.
        Signs,
        /// The share of its words that are characters of a script without spaces.
        Unspaced,
        /// It ends in a full stop.
        EndsInStop,
        /// Twice the scaled number of other posts with the same words, mentions aside.
        Copies,
        /// The share of its terms that another text carries too. A term is a longer word, or two unspaced characters.
        EchoedWords,
        /// The scaled echo: the sum over its terms of the root of the number of other texts that carry each.
        Echo,
        /// The standing of the echo.
        EchoStanding,
        /// The echo over the cascade's highest.
        EchoOfTop,
        /// The echo for each term, over the root of the number of distinct texts.
        EchoDensity,
        /// The share of its phrases that another text carries too. A phrase is three words in a row.
        EchoedPhrases,
        /// The scaled echo of its phrases.
        PhraseEcho,
        /// The standing of that echo.
        PhraseEchoStanding,
        /// The share of its phrases that are echoed, and that no shorter text carries.
        ShortestCarrier,
        /// The share of its phrases that are echoed, and that no longer text carries.
        LongestCarrier,
        /// The scaled topicality: the sum over its echoed terms of the root of the further phrases that end in each.
        Topical,
        /// The standing of the topicality.
        TopicalStanding,
        /// The topicality over the cascade's highest.
        TopicalOfTop,
        /// Four times the scaled topicality for each term.
        TopicalDensity,
        /// Twice the scaled number of texts that end with the whole of this one, as a chain of reposts does.
        EndsOthers,
        /// The share of this text, at its end, that is the whole of another.
        EndsInOther,
    }
    "history" {
        /// Its author took part in an earlier cascade.
        Known,
        /// The share of the cascade's accounts that are known.
        KnownShare,
        /// Half the scaled number of earlier cascades that share an account with this one.
        Related,
        /// The root of the highest likeness of an earlier cascade: the Jaccard similarity of their accounts.
        Likest,
        /// The scaled number of earlier cascades that its author took part in.
        Joined,
        /// Twice the scaled number that its author started.
        Started,
        /// The cascades started over one more than those joined.
        StartRate,
        /// Half the log of the cascades started over those that chance would give, each plus 0.3.
        StartLift,
        /// The share of those joined in which the author followed no one.
        Unprompted,
        /// The mean share of an earlier cascade's accounts that came no sooner than the author.
        Earliness,
        /// The mean of 1 / the author's place in earlier cascades.
        Podium,
        /// The mean of about log2(1 + the author's delay in seconds) / 20.
        Delay,
        /// The scaled mean number that followed the author's lead in an earlier cascade.
        Led,
        /// Twice the scaled number of accounts here that have followed the author's lead before.
        LeadsHere,
        /// The root of the share of the known accounts that have.
        LeadsShare,
        /// Twice the scaled number of accounts here whose lead the author has followed before.
        FollowsHere,
        /// The root of the share of the alike cascades, each weighted by its likeness, that the author joined.
        AlikeWeight,
        /// The root of the share of those joined in which the author came before all the other accounts here.
        AlikeFirst,
        /// The root of the share of all alike cascades in which the author did.
        AlikeVotes,
        /// The root of the share of those joined that the author started.
        AlikeStarted,
        /// The author's mean lag behind the first of the accounts here, on the scale of `Delay`.
        AlikeLag,
        /// The mean of 1 / (1 + the author's places behind that first account).
        AlikePlace,
        /// `AlikeWeight` with the likeness to the sixth power, so that the most alike cascades decide.
        LikestWeight,
        /// `AlikeFirst` with those weights.
        LikestFirst,
        /// `AlikeVotes` with those weights.
        LikestVotes,
        /// `AlikeStarted` with those weights.
        LikestStarted,
        /// `AlikeLag` with those weights.
        LikestLag,
        /// `AlikePlace` with those weights.
        LikestPlace,
        /// The standing of the cascades started.
        StartedStanding,
        /// The standing of the podium, damped for authors with few cascades.
        PodiumStanding,
        /// The standing of the accounts here that have followed the author's lead.
        LeadsStanding,
        /// The standing of the share behind `AlikeFirst`, damped for little weight.
        AlikeStanding,
        /// The standing of the weight of the most alike cascades in which the author came first.
        LikestStanding,
        /// The standing of the shortness of `AlikeLag`, damped for little weight.
        LagStanding,
    }
}

pub const WIDTH: usize = COLUMNS.len();
